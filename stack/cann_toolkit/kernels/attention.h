// Attention, for training, serving and compiled models.
#pragma once

#include <algorithm>
#include <vector>

#include "opdev/dispatch.h"
#include "opdev/half_range.h"
#include "opdev/matrix.h"

namespace cann {

struct AttentionSequence {
  int64_t batch;
  int64_t first_query, queries, first_key, keys;  // Along S.
  int64_t queries_before, scores_before;          // Of the earlier sequences, for each head.
  int64_t number = 0;  // Its row in the block table, and in scales for each token.
  // Optional: where each key is, in place of the positions from `first_key` on.
  const int64_t* chosen_keys = nullptr;
};

// Turns int8 into (value + offset) * scale. Each matrix is one row, with a single number or one for
// each feature of each head. With `per_token` it is [sequences, tokens]. The offset is optional.
struct Dequantisation {
  Matrix scale, offset;
  bool per_token = false;
};

struct AttentionArgs {
  Tensor query, key, value, out;  // [B, N, S, D]; with the layout TND, B is 1.
  std::vector<AttentionSequence> sequences;
  // Optional, int32. Keys and values are then [blocks, N, P, D], where D may be two dimensions.
  // Position j of a sequence is row j % P of the block in its column j / P.
  Matrix block_table;
  Tensor query_rope, key_rope;  // Optional: further features of each query and key.
  Dequantisation key_scales, value_scales;
  // Optional, [1 or Sq, 1 or N]: one more score for each row of the softmax, which has no value.
  Matrix sinks;
  Matrix out_scale, out_offset;  // For an int8 `out`: rows as in a Dequantisation.
  Tensor log_sum;  // Optional, [B, N, S, 1]: log(sum(exp(score))), or +infinity with no score.
  float scale;
  bool float32_products = false;  // Even where the CPU has faster ones for the type of the query.
  Tensor shift, mask;             // Optional, [B, N, Sq, Skv], indexed within a sequence.
  bool shifts_scaled_scores = false;  // Otherwise the shift is scaled with them.
  // Query i sees the keys from i - back to i + ahead, both moved by Skv - Sq if
  // `from_bottom_right`.
  static constexpr int64_t kUnbounded = int64_t{1} << 60;
  int64_t back = kUnbounded, ahead = kUnbounded;
  bool from_bottom_right = false;
  Matrix kept_bits;  // Optional: one row of bytes.
  float keep_probability = 1;
  Matrix row_max, row_sum;  // Eight columns. The forward pass can do without.
  bool token_major_statistics = false;
  // Optional: a product of a query and a key overflows when it reaches `product_limit`.
  HalfRange* product_range = nullptr;
  float product_limit = kHalfOverflow;

  aclDataType product_type() const { return float32_products ? ACL_FLOAT : query.dtype; }
  int64_t heads() const { return query.shape[1]; }
  int64_t features() const { return query.shape[3] + (query_rope ? query_rope.shape[3] : 0); }
  int64_t value_features() const { return out.shape[3]; }
  int64_t diagonal(const AttentionSequence& sequence) const {
    return from_bottom_right ? sequence.keys - sequence.queries : 0;
  }
  // How many keys the query sees, if it sees none after its own place from the sequence's end.
  static int64_t causal_keys(const AttentionSequence& sequence, int64_t query) {
    return std::max<int64_t>(query + 1 + sequence.keys - sequence.queries, 0);
  }
  int64_t heads_per_key_head() const { return heads() / key.shape[1]; }
  int64_t statistics_row(const AttentionSequence& sequence, int64_t head, int64_t i) const {
    return sequence.queries_before * heads() +
           (token_major_statistics ? i * heads() + head : head * sequence.queries + i);
  }
};
CANN_DECLARE_KERNEL(attention, AttentionArgs);

struct AttentionGradArgs : AttentionArgs {
  Tensor grad_out, grad_query, grad_query_rope;
  // A sequence's rows start at `first_key`, even if its keys are chosen. Those of `grad_key` end
  // with the gradient of `key_rope`.
  Tensor grad_key, grad_value;
};
CANN_DECLARE_KERNEL(attention_grad, AttentionGradArgs);

}  // namespace cann
