#include "aclnn_matmul_emu_split_weight.h"

#include <cmath>

#include "../op_kernel/split_weight.h"
#include "opdev/plan.h"

using namespace cann;

aclnnStatus aclnnMatmulEmuSplitWeightGetWorkspaceSize(const aclTensor* xIn, const aclTensor* wHigh,
                                                      const aclTensor* wLow, const aclTensor* y,
                                                      float wLowScale, int8_t yDtype,
                                                      uint64_t* workspaceSize,
                                                      aclOpExecutor** executor) {
  return plan_operator("matmul_emu_split_weight", workspaceSize, executor, [&](Plan& plan) {
    require_a5("this operator");
    const SplitWeightArgs args{input(xIn, "x"), input(wHigh, "w_high"), input(wLow, "w_low"),
                               output(y, "y"), wLowScale};
    for (const Tensor* matrix : {&args.x, &args.high, &args.low}) {
      matrix->require_dtype({ACL_BF16});
      matrix->require_rank(2, 2);
      matrix->require_not_empty();
      matrix->require_that(matrix->shape[0] <= INT32_MAX && matrix->shape[1] <= INT32_MAX, kInvalid,
                           "each size must be below 2^31");
    }
    args.high.require_that(args.high.shape[0] == args.x.shape[1], kInvalid,
                           "its K must be that of x, ", args.x.shape);
    args.low.require_shape(args.high.shape);
    args.y.require_dtype({ACL_FLOAT});
    args.y.require_shape({args.x.shape[0], args.high.shape[1]});
    require(std::fabs(wLowScale - 0x1p-8f) <= 1e-7f, kInvalid, "w_low_scale is ", wLowScale,
            ", but it must be 1/256");
    require(yDtype == ACL_FLOAT, kInvalid, "y_dtype is ", yDtype,
            ", but it must be 0, for float32");
    plan.launch([args] { dispatch::split_weight_matmul(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnMatmulEmuSplitWeight);
