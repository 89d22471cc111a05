#include "aclnn_matmul_add_fp32.h"

#include "kernels/batched_matmul.h"
#include "opdev/plan.h"

using namespace cann;

aclnnStatus softNpuPrivateMatmulAddFp32GetWorkspaceSize(const aclTensor* x, const aclTensor* weight,
                                                        aclTensor* c, uint64_t* workspaceSize,
                                                        aclOpExecutor** executor) {
  return plan_operator("_npu_matmul_add_fp32", workspaceSize, executor, [&](Plan& plan) {
    const Tensor left = input(x, "x");
    const Tensor right = input(weight, "weight");
    const Tensor sums = output(c, "C");
    left.require_dtype(k16BitFloatTypes);
    right.require_dtype_of(left);
    sums.require_dtype({ACL_FLOAT});
    left.require_rank(2, 3);
    right.require_rank(left.rank(), left.rank());
    right.require_shape(left.shape.with(-1, right.shape[-1]));
    BatchedProduct product(left, right, true, false, sums);
    product.whole.last_step = LastStep::kAdd;
    product.whole.other = sums;
    plan.launch([product] { product.run(); });
  });
}

CANN_DEFINE_LAUNCH(softNpuPrivateMatmulAddFp32);
