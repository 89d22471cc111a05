// Bringing the rows of a mixture of experts back to their tokens, and the checks of that routing.
#pragma once

#include <cstdint>

#include "opdev/dispatch.h"
#include "opdev/matrix.h"

namespace cann {

// Token t has `top_k` slots, from t * top_k on. Each slot names a row of `permuted`; a name that
// is out of range stands for a row of zeros, as it does for a token that was dropped.
struct Routing {
  Matrix permuted;
  Matrix row_of_slot;  // One column of int32.
  Matrix probs;        // Optional: one column with the weight of each slot, of any float type.
  int64_t top_k = 1;

  int64_t slots() const { return row_of_slot.rows(); }
  // Negative if it is out of range.
  int64_t row(int64_t slot) const {
    const int64_t named = row_of_slot.at<int32_t>(slot);
    return named < permuted.rows() ? named : -1;
  }
  // For prefetching, so the slot may lie past the last one.
  const void* address_hint(int64_t slot) const {
    const int64_t named = slot < slots() ? row(slot) : -1;
    return permuted.address(named < 0 ? 0 : named, 0);
  }
};

// Each row of `tokens` becomes the weighted sum of the rows that its slots name.
struct CombineArgs {
  Routing routing;
  Matrix tokens;
  // All optional. The skips are like `tokens`, and are added to it. Each slot adds to its row the
  // row of `bias` that the int32 column `expert_of_slot` names, which must be in range.
  Matrix skip1{}, skip2{}, bias{}, expert_of_slot{};
};
CANN_DECLARE_KERNEL(combine_rows, CombineArgs);

inline constexpr int64_t kMaxTopK = 512;

inline void refuse_padded_mode(bool padded_mode) {
  require(!padded_mode, kInvalid, "padded_mode is true, but that mode is not implemented");
}

// `tensor` is [N, K] or [N], with an element for each slot. Returns K.
inline int64_t checked_top_k(const Tensor& tensor) {
  const int64_t top_k = tensor.rank() == 2 ? tensor.shape[1] : 1;
  tensor.require_that(top_k <= kMaxTopK, kInvalid, "a token can have at most ", kMaxTopK,
                      " experts");
  tensor.require_that(tensor.numel() <= INT32_MAX, kInvalid, "an int32 must count its elements");
  return top_k;
}

inline void require_token_rows(const Tensor& tensor) {
  tensor.require_dtype(kFloatTypes);
  tensor.require_rank(2, 2);
}

inline Routing checked_routing(const Tensor& permuted, const Tensor& sorted_indices,
                               int64_t top_k) {
  require_token_rows(permuted);
  sorted_indices.require_dtype({ACL_INT32});
  sorted_indices.require_rank(1, 1);
  checked_top_k(sorted_indices);
  return {Matrix(permuted), Matrix::single_column(sorted_indices), Matrix(), top_k};
}

}  // namespace cann
