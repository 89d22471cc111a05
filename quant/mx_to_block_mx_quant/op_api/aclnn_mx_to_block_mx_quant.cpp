#include "aclnn_mx_to_block_mx_quant.h"

#include "../op_kernel/mx_to_block_mx_quant.h"
#include "kernels/mx_checks.h"
#include "opdev/plan.h"

using namespace cann;

aclnnStatus aclnnMxToBlockMxQuantGetWorkspaceSize(const aclTensor* xIn, const aclTensor* mxscaleIn,
                                                  int64_t dstType, const aclTensor* yOut,
                                                  const aclTensor* scale1Out,
                                                  const aclTensor* scale2Out,
                                                  uint64_t* workspaceSize,
                                                  aclOpExecutor** executor) {
  return plan_operator("mx_to_block_mx_quant", workspaceSize, executor, [&](Plan& plan) {
    const Tensor x = input(xIn, "x"), mxscale = input(mxscaleIn, "mxscale"), y = output(yOut, "y");
    const Tensor scale1 = output(scale1Out, "scale1"), scale2 = output(scale2Out, "scale2");

    x.require_dtype({ACL_FLOAT4_E2M1, ACL_FLOAT4_E1M2});
    x.require_rank(2, 3);
    x.require_not_empty();
    MxRecipe from, to;
    from.dtype = x.dtype;
    to.dtype = checked_fp8(dstType);

    MxToBlockArgs args;
    args.x = checked_row_output(from, x.shape, x, mxscale);
    args.y = checked_row_output(to, x.shape, y, scale1);
    args.batch_rows = x.shape[-2];
    require_mx_tensors(to.dtype, x.shape, -2, to.scale_pairs(args.batch_rows), y, scale2, kInvalid);
    args.column_scales = Matrix(scale2, -2);
    args.from = from.dtype;
    args.to = to.dtype;
    plan.launch([args] { dispatch::mx_to_block_mx_quant(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnMxToBlockMxQuant);
