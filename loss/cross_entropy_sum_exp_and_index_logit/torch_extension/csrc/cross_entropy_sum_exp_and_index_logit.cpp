#include "aclnnop/aclnn_cross_entropy_sum_exp_and_index_logit.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

std::tuple<Tensor, Tensor, Tensor, Tensor, Tensor> cross_entropy_sum_exp_and_index_logit(
    const Tensor& logits, const Tensor& target, const Tensor& maximum, int64_t vocab_start_index,
    int64_t vocab_end_index) {
  Tensor predicted = empty(logits, target.sizes(), at::kFloat);
  Tensor sum_exp = empty(logits, target.sizes(), at::kFloat);
  Tensor exp_logits = empty(logits, logits.sizes(), at::kFloat);
  Tensor target_offset = empty(logits, target.sizes(), at::kInt);
  Tensor target_mask = empty(logits, target.sizes(), at::kInt);
  ACLNN_CMD(aclnnCrossEntropySumExpAndIndexLogit, logits, target, maximum, vocab_start_index,
            vocab_end_index, predicted, sum_exp, exp_logits, target_offset, target_mask);
  return {predicted, sum_exp, exp_logits, target_offset, target_mask};
}

CANN_KERNELS(CANN_KERNEL(cross_entropy_sum_exp_and_index_logit));

}  // namespace cann_ops_nn
