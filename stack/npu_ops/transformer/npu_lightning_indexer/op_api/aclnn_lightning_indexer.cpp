#include "aclnn_lightning_indexer.h"

#include "../op_kernel/indexer.h"
#include "kernels/sparse_checks.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

constexpr int64_t kFeatures = 128, kMostHeads = 64;

void check_heads(const Tensor& query, int64_t heads) {
  query.require_that(heads > 0 && heads <= kMostHeads, kInvalid, "it must have 1 to ", kMostHeads,
                     " heads");
  query.require_that(!is_a5() || (heads % 8 == 0 && heads <= 32) || heads == 64, kInvalid,
                     soc_name(), " takes only 8, 16, 24, 32 or 64 heads");
}

void fill_with_minus_infinity(const Tensor& scores) {
  const Matrix rows(scores);
  const std::vector<uint16_t> row(rows.columns(), scores.dtype == ACL_BF16 ? 0xFF80 : 0xFC00);
  for (int64_t i = 0; i < rows.rows(); ++i) rows.scatter(i, 0, row.size(), row.data());
}

void choose_keys(const SparseBatch& batch, IndexerArgs args) {
  batch.read_sequences(args.batch);
  if (has_padded_queries(args.batch)) {
    fill_bytes(args.indices, 0xFF);
    fill_with_minus_infinity(args.scores);
  }
  dispatch::lightning_indexer(args);
}

}  // namespace

aclnnStatus aclnnLightningIndexerGetWorkspaceSize(
    const aclTensor* query, const aclTensor* key, const aclTensor* weights,
    const aclTensor* actualSeqLengthsQuery, const aclTensor* actualSeqLengthsKey,
    const aclTensor* blockTable, char* layoutQuery, char* layoutKey, int64_t sparseCount,
    int64_t sparseMode, int64_t preTokens, int64_t nextTokens, bool returnValues,
    const aclTensor* sparseIndices, const aclTensor* sparseValues, uint64_t* workspaceSize,
    aclOpExecutor** executor) {
  return plan_operator("npu_lightning_indexer", workspaceSize, executor, [&](Plan& plan) {
    const Tensor queries = input(query, "query"), keys = input(key, "key");
    const Tensor factors = input(weights, "weights");
    const Tensor indices = output(sparseIndices, "sparse_indices");
    const Tensor scores = returnValues ? output(sparseValues, "sparse_values") : Tensor();
    const SparseBatch batch({layoutQuery, "layout_query", queries,
                             optional_input(actualSeqLengthsQuery, "actual_seq_lengths_query")},
                            {layoutKey, "layout_key", keys,
                             optional_input(actualSeqLengthsKey, "actual_seq_lengths_key")},
                            optional_input(blockTable, "block_table"), kFeatures);

    const int64_t heads = batch.args().heads();
    check_heads(queries, heads);
    require(sparseCount > 0 &&
                (sparseCount <= 2048 || (sparseCount % 1024 == 0 && sparseCount <= 8192)),
            kInvalid, "sparse_count is ", sparseCount,
            ", but it must be from 1 to 2048, or a multiple of 1024 up to 8192");
    require(!returnValues || !batch.is_paged(), kInvalid,
            "return_value does not go with the layout PA_BSND");
    if (factors.dtype != ACL_FLOAT || is_a5()) factors.require_dtype_of(queries);
    factors.require_shape(queries.shape.before(-1));
    indices.require_dtype({ACL_INT32});
    scores.require_dtype_of(queries);
    const IndexerArgs args{batch.args(), batch.by_query(factors.split(-1, heads), heads, 1),
                           batch.by_query(indices, 1, sparseCount),
                           batch.by_query(scores, 1, sparseCount),
                           is_causal_mode(sparseMode, preTokens, nextTokens)};
    plan.launch([batch, args] { choose_keys(batch, args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnLightningIndexer);
