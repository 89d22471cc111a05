// Checks the arguments of npu_fused_infer_attention_score, and turns them into the kernel's.
#pragma once

#include "kernels/attention.h"

namespace cann {

struct InferAttentionRequest {
  Tensor query, key, value, out, log_sum;
  Tensor shift, mask, block_table, query_rope, key_rope, sinks;
  Tensor key_scale, key_offset, value_scale, value_offset, out_scale, out_offset;
  std::vector<int64_t> query_lengths, key_lengths;
  const char* layout;
  double scale;
  int64_t heads, key_heads, back, ahead, sparse_mode, block_size, key_mode, value_mode;
};

AttentionArgs check_infer_attention(const InferAttentionRequest& request);

}  // namespace cann
