#include "aclnn_dynamic_block_mx_quant.h"

#include "../op_kernel/mx_tiles.h"
#include "kernels/mx_checks.h"
#include "opdev/plan.h"

using namespace cann;

aclnnStatus aclnnDynamicBlockMxQuantGetWorkspaceSize(
    const aclTensor* xIn, char* roundModeOptional, int64_t dstType, int64_t scaleAlg,
    double dstTypeMax, const aclTensor* yOut, const aclTensor* scale1Out,
    const aclTensor* scale2Out, uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("npu_dynamic_block_mx_quant", workspaceSize, executor, [&](Plan& plan) {
    const Tensor x = input(xIn, "input"), y = output(yOut, "y");
    const Tensor scale1 = output(scale1Out, "scale1"), scale2 = output(scale2Out, "scale2");
    x.require_dtype(k16BitFloatTypes);
    x.require_rank(2, 3);
    require(scaleAlg == 0 || scaleAlg == 2, kInvalid, "scale_alg is ", scaleAlg,
            ", but it must be 0 or 2");
    require(dstTypeMax == 0 || dstTypeMax == 6 || dstTypeMax == 7, kInvalid, "dst_type_max is ",
            dstTypeMax, ", but it must be 0, 6 or 7");
    const MxRecipe recipe = checked_mx_recipe(dstType, roundModeOptional, scaleAlg, dstTypeMax);

    MxQuantArgs args = checked_column_args(recipe, x, x.rank() - 2, y, scale2);
    args.along_rows = checked_row_output(recipe, x.shape, y, scale1);
    if (x.numel() > 0) plan.launch([args] { dispatch::quantize_mx_tiles(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnDynamicBlockMxQuant);
