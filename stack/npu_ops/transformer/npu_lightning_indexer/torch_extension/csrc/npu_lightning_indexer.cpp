#include "aclnnop/aclnn_lightning_indexer.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

std::tuple<Tensor, Tensor> npu_lightning_indexer(
    const Tensor& query, const Tensor& key, const Tensor& weights,
    const OptionalTensor& actual_seq_lengths_query, const OptionalTensor& actual_seq_lengths_key,
    const OptionalTensor& block_table, const std::string& layout_query,
    const std::string& layout_key, int64_t sparse_count, int64_t sparse_mode, int64_t pre_tokens,
    int64_t next_tokens, bool return_value) {
  check_rank(query, "query", 3);
  Shape shape = shape_of(query);
  shape[shape.size() - 2] = 1;
  shape.back() = std::clamp<int64_t>(sparse_count, 0, 8192);  // op_api refuses any other.
  const Tensor indices = empty(query, shape, at::kInt);
  const Tensor scores = empty(query, return_value ? shape : Shape{0});
  ACLNN_CMD(aclnnLightningIndexer, query, key, weights, actual_seq_lengths_query,
            actual_seq_lengths_key, block_table, layout_query, layout_key, sparse_count,
            sparse_mode, pre_tokens, next_tokens, return_value, indices, scores);
  return {indices, scores};
}

CANN_KERNELS(CANN_KERNEL(npu_lightning_indexer));

}  // namespace cann_ops_nn
