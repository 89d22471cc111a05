#include "aclnn_swiglu_group_quant_with_dual_axis.h"

#include "../op_kernel/swiglu_dual_axis.h"
#include "opdev/plan.h"

using namespace cann;

aclnnStatus aclnnSwigluGroupQuantWithDualAxisGetWorkspaceSize(
    const aclTensor* xIn, const aclTensor* weightOptional, const aclTensor* groupIndexOptional,
    int64_t dstType, int64_t quantMode, double clampLimit, bool outputOrigin, double alpha,
    double bias, const aclTensor* y1Out, const aclTensor* y1ScaleOut, const aclTensor* y2Out,
    const aclTensor* y2ScaleOut, const aclTensor* yOriginOut, uint64_t* workspaceSize,
    aclOpExecutor** executor) {
  const char* name = "swiglu_group_quant_with_dual_axis";
  return plan_operator(name, workspaceSize, executor, [&](Plan& plan) {
    const Tensor x = input(xIn, "x"), weight = optional_input(weightOptional, "weight");
    const Tensor group_index = optional_input(groupIndexOptional, "group_index");
    const Tensor y1 = output(y1Out, "y1"), scale1 = output(y1ScaleOut, "mxscale1");
    const Tensor y2 = output(y2Out, "y2"), scale2 = output(y2ScaleOut, "mxscale2");
    const Tensor origin = output(yOriginOut, "y_origin");

    const Shape shape = check_dual_axis_inputs(x, weight, group_index);
    require_row_weights(weight, shape[0], kTilingError);
    require_row_counts(group_index, x, kTilingError);
    MxRecipe recipe = checked_dual_axis_recipe(dstType, quantMode);
    recipe.non_finite_code = 0x7F;

    SwigluDualAxisArgs args;
    args.attributes = checked_swiglu_attributes(clampLimit, alpha, bias);
    args.y = checked_fused_args(recipe, x.dtype, shape, y1, scale1, y2, scale2, group_index);
    args.x = Matrix(x);
    args.weight = Matrix::single_column(weight);
    if (outputOrigin) {
      origin.require_dtype_of(x);
      origin.require_shape(shape);
      args.origin = Matrix(origin);
    }
    plan.launch([args] { dispatch::swiglu_dual_axis(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnSwigluGroupQuantWithDualAxis);
