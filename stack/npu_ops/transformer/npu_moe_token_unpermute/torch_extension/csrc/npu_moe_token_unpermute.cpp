#include "aclnnop/aclnn_moe_token_unpermute.h"
#include "aclnnop/aclnn_moe_token_unpermute_grad.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

Tensor npu_moe_token_unpermute(const Tensor& permuted_tokens, const Tensor& sorted_indices,
                               const OptionalTensor& probs, bool padded_mode,
                               const std::optional<Ints>& restore_shape) {
  check_rank(permuted_tokens, "permuted_tokens", 2);
  if (probs) check_rank(*probs, "probs", 2);
  const int64_t count = probs ? probs->size(0) : sorted_indices.numel();
  Tensor tokens = empty(permuted_tokens, {count, permuted_tokens.size(1)});
  ACLNN_CMD(aclnnMoeTokenUnpermute, permuted_tokens, sorted_indices, probs, padded_mode,
            restore_shape, tokens);
  return tokens;
}

std::tuple<Tensor, Tensor> npu_moe_token_unpermute_grad(
    const Tensor& permuted_tokens, const Tensor& grad_tokens, const Tensor& sorted_indices,
    const OptionalTensor& probs, bool padded_mode, const std::optional<Ints>& restore_shape) {
  Tensor grad_permuted = empty(permuted_tokens, permuted_tokens.sizes());
  Tensor grad_probs = probs ? empty(*probs, probs->sizes()) : Tensor();
  ACLNN_CMD(aclnnMoeTokenUnpermuteGrad, permuted_tokens, grad_tokens, sorted_indices, probs,
            padded_mode, restore_shape, grad_permuted, grad_probs);
  return {grad_permuted, probs ? grad_probs : empty(grad_tokens, {}).zero_()};
}

CANN_KERNELS(CANN_KERNEL(npu_moe_token_unpermute), CANN_KERNEL(npu_moe_token_unpermute_grad));

}  // namespace cann_ops_nn
