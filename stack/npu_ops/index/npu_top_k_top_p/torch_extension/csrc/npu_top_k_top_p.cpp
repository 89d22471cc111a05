#include "aclnnop/aclnn_apply_top_k_top_p.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

Tensor npu_top_k_top_p(const Tensor& logits, const OptionalTensor& p, const OptionalTensor& k) {
  Tensor y = empty(logits, logits.sizes());
  ACLNN_CMD(aclnnApplyTopKTopP, logits, p, k, y);
  return y;
}

CANN_KERNELS(CANN_KERNEL(npu_top_k_top_p));

}  // namespace cann_ops_nn
