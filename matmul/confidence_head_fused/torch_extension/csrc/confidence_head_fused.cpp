#include "aclnnop/aclnn_confidence_head_fused.h"
#include "cann_ops_nn/matmul.h"

namespace cann_ops_nn {

Tensor confidence_head_fused(const Tensor& hidden, const Tensor& weight,
                             const OptionalTensor& markov_emb, const OptionalTensor& temperature,
                             const OptionalTensor& bias, const OptionalScalar& clamp_low,
                             const OptionalScalar& clamp_high) {
  check_rank(hidden, "hidden", 2);
  Tensor out = empty(hidden, hidden.sizes().slice(0, hidden.dim() - 1), at::kFloat);
  ACLNN_CMD(aclnnConfidenceHeadFused, hidden, weight, markov_emb, temperature, bias, clamp_low,
            clamp_high, out);
  return out;
}

CANN_KERNELS(CANN_KERNEL(confidence_head_fused));

}  // namespace cann_ops_nn
