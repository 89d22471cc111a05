#include "aclnn_grouped_dynamic_mx_quant_with_dual_axis.h"

#include "kernels/mx_checks.h"
#include "opdev/plan.h"

using namespace cann;

aclnnStatus aclnnGroupedDynamicMxQuantWithDualAxisGetWorkspaceSize(
    const aclTensor* xIn, const aclTensor* groupIndex, char* roundModeOptional, int64_t scaleAlg,
    int64_t dstDtype, double maxDtypeValue, const aclTensor* y1Out, const aclTensor* y1ScaleOut,
    const aclTensor* y2Out, const aclTensor* y2ScaleOut, uint64_t* workspaceSize,
    aclOpExecutor** executor) {
  const char* name = "grouped_dynamic_mx_quant_with_dual_axis";
  return plan_operator(name, workspaceSize, executor, [&](Plan& plan) {
    const Tensor x = input(xIn, "x"), group_index = input(groupIndex, "group_index");
    const Tensor y1 = output(y1Out, "y1"), scale1 = output(y1ScaleOut, "mxscale1");
    const Tensor y2 = output(y2Out, "y2"), scale2 = output(y2ScaleOut, "mxscale2");

    x.require_dtype(k16BitFloatTypes);
    x.require_rank(2, 2);
    x.require_that(x.shape[1] > 0 && x.shape[1] % 64 == 0, kInvalid,
                   "its last dimension must be a positive multiple of 64");
    group_index.require_dtype({ACL_INT64});
    require(scaleAlg == 1, kInvalid, "scale_alg is ", scaleAlg, ", but it must be 1");
    MxRecipe recipe =
        checked_mx_recipe(checked_fp8(dstDtype), roundModeOptional, scaleAlg, maxDtypeValue);
    recipe.signed_zero_block = false;

    MxQuantArgs args = checked_column_args(recipe, x, 0, y2, scale2, group_index);
    args.along_rows = checked_row_output(recipe, x.shape, y1, scale1);
    plan.launch([args] { dispatch::mx_quant(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnGroupedDynamicMxQuantWithDualAxis);
