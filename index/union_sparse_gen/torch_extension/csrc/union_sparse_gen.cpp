#include "aclnnop/aclnn_union_sparse_gen.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

std::tuple<Tensor, Tensor, Tensor> union_sparse_gen_launch(
    const Tensor& chosen, const Tensor& counts, const OptionalTensor& cu_sqlen_q,
    const OptionalTensor& cu_sqlen_kv, const OptionalTensor& seq_used_q,
    const OptionalTensor& seq_used_kv, const Ints& block_shape, int64_t union_size,
    int64_t mask_type, int64_t max_q_seqlen, int64_t max_kv_seqlen, int64_t layout_sparse_pattern,
    bool is_input_idx_sorted, int64_t residual_block_mode, int64_t groups,
    int64_t max_logical_blocks) {
  constexpr int64_t kUnionSize = 8, kKeyBlock = 128;
  check_rank(chosen, "sparse_block_idx", 3);
  CANN_CHECK(groups >= 0, "totalq_union_num is ", groups, ", but must be given, and at least 0");
  CANN_CHECK(max_logical_blocks >= 1, "max_logical_blocks is ", max_logical_blocks,
             ", but must be given, and at least 1");
  const int64_t heads = chosen.size(0),
                capacity = std::min(kUnionSize * chosen.size(2), max_logical_blocks);
  Tensor blocks = empty(chosen, {heads, groups, capacity}, at::kInt);
  Tensor sizes = empty(chosen, {heads, groups}, at::kInt);
  Tensor mask = empty(chosen, {heads, groups, capacity * kKeyBlock}, at::kInt);
  ACLNN_CMD(aclnnUnionSparseGen, chosen, counts, cu_sqlen_q, cu_sqlen_kv, seq_used_q, seq_used_kv,
            block_shape, union_size, mask_type, max_q_seqlen, max_kv_seqlen, layout_sparse_pattern,
            is_input_idx_sorted, residual_block_mode, groups, max_logical_blocks, blocks, sizes,
            mask);
  return {blocks, sizes, mask};
}

CANN_KERNELS(CANN_KERNEL(union_sparse_gen_launch));

}  // namespace cann_ops_nn
