#include "aclnnop/aclnn_sparse_flash_attention.h"
#include "aclnnop/aclnn_sparse_flash_attention_grad.h"
#include "aclnnop/aclnn_sparse_flash_attention_v2.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

using Maybe = const OptionalTensor&;
using OptionalInt = std::optional<int64_t>;

std::tuple<Tensor, Tensor, Tensor> npu_sparse_flash_attention(
    const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& sparse_indices,
    double scale_value, Maybe block_table, Maybe actual_seq_lengths_query,
    Maybe actual_seq_lengths_kv, Maybe query_rope, Maybe key_rope, int64_t sparse_block_size,
    const std::string& layout_query, const std::string& layout_kv, int64_t sparse_mode,
    int64_t pre_tokens, int64_t next_tokens, int64_t attention_mode, bool return_softmax_lse,
    Maybe sinks) {
  check_rank(query, "query", 3);
  Shape rows = shape_of(query);
  rows.pop_back();
  rows.insert(rows.end() - 2, 1);
  if (!return_softmax_lse) rows = {0};
  const Tensor out = empty(query, query.sizes());
  const Tensor row_max = empty(query, rows, at::kFloat), row_sum = empty(query, rows, at::kFloat);
  if (sinks) {
    ACLNN_CMD(aclnnSparseFlashAttentionV2, query, key, value, sparse_indices, block_table,
              actual_seq_lengths_query, actual_seq_lengths_kv, query_rope, key_rope, sinks,
              scale_value, sparse_block_size, layout_query, layout_kv, sparse_mode, pre_tokens,
              next_tokens, attention_mode, return_softmax_lse, out, row_max, row_sum);
  } else {
    ACLNN_CMD(aclnnSparseFlashAttention, query, key, value, sparse_indices, block_table,
              actual_seq_lengths_query, actual_seq_lengths_kv, query_rope, key_rope, scale_value,
              sparse_block_size, layout_query, layout_kv, sparse_mode, pre_tokens, next_tokens,
              attention_mode, return_softmax_lse, out, row_max, row_sum);
  }
  return {out, row_max, row_sum};
}

std::tuple<Tensor, Tensor, Tensor, Tensor, Tensor> npu_sparse_flash_attention_grad(
    const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& sparse_indices,
    const Tensor& d_out, const Tensor& out, const Tensor& softmax_max, const Tensor& softmax_sum,
    double scale_value, int64_t sparse_block_size, Maybe query_rope, Maybe key_rope,
    Maybe actual_seq_qlen, Maybe actual_seq_kvlen, const std::optional<std::string>& layout,
    OptionalInt sparse_mode, OptionalInt pre_tokens, OptionalInt next_tokens,
    OptionalInt /*attention_mode*/) {
  const auto like = [&](Maybe tensor) {
    return empty(query, tensor ? shape_of(*tensor) : Shape{0});
  };
  const Tensor d_query = like(query), d_key = like(key), d_value = like(value);
  const Tensor d_query_rope = like(query_rope), d_key_rope = like(key_rope);
  const std::string letters = layout.value_or("BSND");
  const int64_t mode = sparse_mode.value_or(3);
  const int64_t back = pre_tokens.value_or(INT64_MAX), ahead = next_tokens.value_or(INT64_MAX);
  const bool deterministic = true;
  ACLNN_CMD(aclnnSparseFlashAttentionGrad, query, key, value, sparse_indices, d_out, out,
            softmax_max, softmax_sum, actual_seq_qlen, actual_seq_kvlen, query_rope, key_rope,
            scale_value, sparse_block_size, letters, mode, back, ahead, deterministic, d_query,
            d_key, d_value, d_query_rope, d_key_rope);
  return {d_query, d_key, d_value, d_query_rope, d_key_rope};
}

CANN_KERNELS(CANN_KERNEL(npu_sparse_flash_attention), CANN_KERNEL(npu_sparse_flash_attention_grad));

}  // namespace cann_ops_nn
