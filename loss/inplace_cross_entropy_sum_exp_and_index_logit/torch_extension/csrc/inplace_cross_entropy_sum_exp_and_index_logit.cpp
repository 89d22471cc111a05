#include "aclnnop/aclnn_inplace_cross_entropy_sum_exp_and_index_logit.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

std::tuple<Tensor, Tensor, Tensor, Tensor> inplace_cross_entropy_sum_exp_and_index_logit(
    const Tensor& logits, const Tensor& target, const Tensor& maximum, int64_t vocab_start_index,
    int64_t vocab_end_index) {
  Tensor predicted = empty(logits, target.sizes(), at::kFloat);
  Tensor sum_exp = empty(logits, target.sizes(), at::kFloat);
  Tensor target_offset = empty(logits, target.sizes(), at::kInt);
  Tensor target_mask = empty(logits, target.sizes(), at::kInt);
  ACLNN_CMD(aclnnInplaceCrossEntropySumExpAndIndexLogit, logits, target, maximum, vocab_start_index,
            vocab_end_index, predicted, sum_exp, target_offset, target_mask);
  return {predicted, sum_exp, target_offset, target_mask};
}

CANN_KERNELS(CANN_KERNEL(inplace_cross_entropy_sum_exp_and_index_logit));

}  // namespace cann_ops_nn
