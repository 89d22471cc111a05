// For op_api: the arguments that both forms of the cross-entropy step have.
#pragma once

#include "kernels/sum_exp.h"
#include "opdev/device.h"

namespace cann {

inline void check_logits(const Tensor& logits, int64_t start, int64_t end) {
  constexpr int64_t kMaxRows = 32768, kMinVocabulary = 16, kMaxVocabulary = 204800;
  constexpr int64_t kRowAlignment = 32;  // Bytes.
  logits.require_dtype({ACL_FLOAT, ACL_BF16});
  logits.require_rank(2, 3);
  const int64_t rows = logits.shape.before(-1).numel(), width = logits.shape[-1];
  logits.require_that(rows >= 1 && rows <= kMaxRows, kInvalid, "it must have 1 to ", kMaxRows,
                      " rows");
  const int64_t multiple = kRowAlignment / logits.element_size();
  logits.require_that(width >= kMinVocabulary && width <= kMaxVocabulary && width % multiple == 0,
                      kInvalid, "its last dimension must be a multiple of ", multiple, " from ",
                      kMinVocabulary, " to ", kMaxVocabulary);
  int64_t span;
  require(!__builtin_sub_overflow(end, start, &span) && span == width, kInvalid,
          "vocab_start_index is ", start, " and vocab_end_index is ", end, ", but they must be ",
          width, " apart, the last dimension of ", logits.name);
}

// All but exp_logits.
inline SumExpArgs checked_sum_exp_args(const Tensor& logits, const Tensor& target,
                                       const Tensor& maximum, int64_t start, int64_t end,
                                       const Tensor& predicted, const Tensor& sum_exp,
                                       const Tensor& target_offset, const Tensor& target_mask) {
  require_a5("this operator");
  check_logits(logits, start, end);
  const auto one_for_each_row = [&](const Tensor& tensor, aclDataType dtype) {
    tensor.require_dtype({dtype});
    tensor.require_numel(logits.shape.before(-1).numel());
    return Matrix::single_column(tensor);
  };
  SumExpArgs args;
  args.logits = Matrix(logits);
  args.target = one_for_each_row(target, ACL_INT32);
  args.maximum = one_for_each_row(maximum, logits.dtype);
  args.predicted = one_for_each_row(predicted, ACL_FLOAT);
  args.sum_exp = one_for_each_row(sum_exp, ACL_FLOAT);
  args.target_offset = one_for_each_row(target_offset, ACL_INT32);
  args.target_mask = one_for_each_row(target_mask, ACL_INT32);
  args.vocab_start = start;
  return args;
}

}  // namespace cann
