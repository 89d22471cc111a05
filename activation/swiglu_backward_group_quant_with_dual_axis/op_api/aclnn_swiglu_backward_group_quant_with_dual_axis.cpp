#include "aclnn_swiglu_backward_group_quant_with_dual_axis.h"

#include "../op_kernel/swiglu_grad_dual_axis.h"
#include "opdev/plan.h"

using namespace cann;

aclnnStatus aclnnSwigluBackwardGroupQuantWithDualAxisGetWorkspaceSize(
    const aclTensor* gradY, const aclTensor* xIn, const aclTensor* weightOptional,
    const aclTensor* yOriginOptional, const aclTensor* groupIndexOptional, double clampLimit,
    double alpha, double bias, int64_t quantMode, int64_t dstType, const aclTensor* y1Out,
    const aclTensor* scale1Out, const aclTensor* y2Out, const aclTensor* scale2Out,
    const aclTensor* gradWeightOutOptional, uint64_t* workspaceSize, aclOpExecutor** executor) {
  const char* name = "swiglu_backward_group_quant_with_dual_axis";
  return plan_operator(name, workspaceSize, executor, [&](Plan& plan) {
    const Tensor grad_y = input(gradY, "grad_y"), x = input(xIn, "x");
    const Tensor weight = optional_input(weightOptional, "weight");
    const Tensor origin = optional_input(yOriginOptional, "y_origin");
    const Tensor group_index = optional_input(groupIndexOptional, "group_index");
    const Tensor y1 = output(y1Out, "y1"), scale1 = output(scale1Out, "scale1");
    const Tensor y2 = output(y2Out, "y2"), scale2 = output(scale2Out, "scale2");
    const Tensor grad_weight =
        (weight ? output : optional_output)(gradWeightOutOptional, "grad_weight");

    const Shape shape = check_dual_axis_inputs(x, weight, group_index);
    for (const Tensor* tensor : {&grad_y, &origin}) {
      tensor->require_dtype_of(x);
      tensor->require_shape(shape);
    }
    for (const Tensor* tensor : {&origin, &grad_weight}) {
      require(!*tensor == !weight, kInvalid, "weight and ", tensor->name, " must come together");
    }
    weight.require_shape({shape[0]});
    grad_weight.require_dtype_of(weight);
    grad_weight.require_shape(weight.shape);

    SwigluGradDualAxisArgs args;
    args.attributes = checked_swiglu_attributes(clampLimit, alpha, bias);
    args.grad_x = checked_fused_args(checked_dual_axis_recipe(dstType, quantMode), x.dtype, x.shape,
                                     y1, scale1, y2, scale2, group_index);
    args.grad_y = Matrix(grad_y);
    args.x = Matrix(x);
    args.origin = Matrix(origin);
    args.weight = Matrix::single_column(weight);
    args.grad_weight = Matrix::single_column(grad_weight);
    plan.launch([args] { dispatch::swiglu_grad_dual_axis(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnSwigluBackwardGroupQuantWithDualAxis);
