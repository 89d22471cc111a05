#pragma once

#include "kernels/attention.h"

namespace cann {

// `dense` describes whole sequences with one key head. The other members narrow them down.
struct SparseAttentionArgs {
  AttentionGradArgs dense;
  Tensor indices;  // int32, [B, 1, S, C]. Each names a run of `run_length` keys; -1 ends a list.
  int64_t run_length;
  bool causal;
  Tensor row_max, row_sum;  // [B, 1, S, N]. The forward pass can do without.
  Tensor grad_key_rope;
};
CANN_DECLARE_KERNEL(sparse_attention, SparseAttentionArgs);
CANN_DECLARE_KERNEL(sparse_attention_grad, SparseAttentionArgs);

}  // namespace cann
