#include "aclnn_sparse_flash_attention.h"

#include <cmath>

#include "../op_kernel/sparse_attention.h"
#include "aclnn_sparse_flash_attention_grad.h"
#include "aclnn_sparse_flash_attention_v2.h"
#include "kernels/sparse_checks.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

constexpr int64_t kFeatures = 512, kRopeFeatures = 64, kMostHeads = 128, kLongestRun = 128;

// What both passes take, beside the batch.
struct Operands {
  Tensor query, value, indices, query_rope, key_rope, out, row_max, row_sum;
  double scale;
  int64_t run_length;
  bool causal;
};

bool is_power_of_two(int64_t n) { return n > 0 && (n & (n - 1)) == 0; }

void check_sizes(const Operands& given, const SparseBatch& batch) {
  const int64_t heads = batch.args().heads(), run = given.run_length;
  given.query.require_that(heads > 0 && heads <= kMostHeads, kInvalid, "it must have 1 to ",
                           kMostHeads, " heads");
  if (!is_power_of_two(heads)) require_a5("a number of heads that is not a power of two");
  require(is_power_of_two(run) && run <= kLongestRun, kInvalid, "sparse_block_size is ", run,
          ", but it must be a power of two up to ", kLongestRun);
  require(run == 1 || !is_a5(), kInvalid, "sparse_block_size is ", run, ", but ", soc_name(),
          " takes only 1");
  require(!batch.is_paged() || batch.args().key.shape[2] % run == 0, kInvalid,
          "sparse_block_size is ", run, ", but it must divide the tokens of a block");
}

// As [B, 1, S, N].
Tensor statistics(const Tensor& tensor, const SparseBatch& batch) {
  if (!tensor) return tensor;
  const Shape& query = batch.args().query.shape;
  const Shape shape{query[0], 1, query[2], query[1]};
  tensor.require_dtype({ACL_FLOAT});
  tensor.require_shape(shape.from(batch.is_packed()));
  return batch.is_packed() ? tensor.split(0, 1) : tensor;
}

SparseAttentionArgs checked(const Operands& given, const SparseBatch& batch) {
  check_sizes(given, batch);
  require(given.query_rope.present == given.key_rope.present, kInvalid,
          "query_rope and key_rope must be given together");
  for (const Tensor* tensor : {&given.value, &given.query_rope, &given.key_rope, &given.out})
    tensor->require_dtype_of(given.query);
  given.indices.require_dtype({ACL_INT32});
  given.indices.require_rank(given.query.rank(), given.query.rank());

  SparseAttentionArgs args;
  AttentionArgs& dense = args.dense;
  dense = batch.args();
  dense.value = batch.by_key(given.value, kFeatures);
  dense.key_rope = batch.by_key(given.key_rope, kRopeFeatures);
  dense.query_rope = batch.by_query(given.query_rope, dense.heads(), kRopeFeatures);
  dense.out = batch.by_query(given.out, dense.heads(), kFeatures);
  dense.scale = static_cast<float>(given.scale);
  require(std::isfinite(dense.scale), kInvalid, "scale_value is ", given.scale,
          ", but it must be finite");
  args.indices = batch.by_query(given.indices, 1, given.indices.shape[-1]);
  args.run_length = given.run_length;
  args.causal = given.causal;
  args.row_max = statistics(given.row_max, batch);
  args.row_sum = statistics(given.row_sum, batch);
  return args;
}

void attend(const SparseBatch& batch, SparseAttentionArgs args) {
  batch.read_sequences(args.dense);
  if (has_padded_queries(args.dense)) {
    for (const Tensor& result : {args.dense.out, args.row_max, args.row_sum}) fill_bytes(result, 0);
  }
  dispatch::sparse_attention(args);
}

void differentiate(const SparseBatch& batch, SparseAttentionArgs args) {
  AttentionGradArgs& dense = args.dense;
  batch.read_sequences(dense);
  if (has_padded_queries(dense)) {
    fill_bytes(dense.grad_query, 0);
    fill_bytes(dense.grad_query_rope, 0);
  }
  for (const Tensor& result : {dense.grad_key, dense.grad_value, args.grad_key_rope})
    fill_bytes(result, 0);
  dispatch::sparse_attention_grad(args);
}

}  // namespace

aclnnStatus aclnnSparseFlashAttentionV2GetWorkspaceSize(
    const aclTensor* query, const aclTensor* key, const aclTensor* value,
    const aclTensor* sparseIndices, const aclTensor* blockTable,
    const aclTensor* actualSeqLengthsQuery, const aclTensor* actualSeqLengthsKv,
    const aclTensor* queryRope, const aclTensor* keyRope, const aclTensor* sinks, double scaleValue,
    int64_t sparseBlockSize, char* layoutQuery, char* layoutKv, int64_t sparseMode,
    int64_t preTokens, int64_t nextTokens, int64_t attentionMode, bool returnSoftmaxLse,
    const aclTensor* attentionOut, const aclTensor* softmaxMax, const aclTensor* softmaxSum,
    uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("npu_sparse_flash_attention", workspaceSize, executor, [&](Plan& plan) {
    const Tensor keys = input(key, "key"), sink_scores = optional_input(sinks, "sinks");
    const Operands given{input(query, "query"),
                         input(value, "value"),
                         input(sparseIndices, "sparse_indices"),
                         optional_input(queryRope, "query_rope"),
                         optional_input(keyRope, "key_rope"),
                         output(attentionOut, "out"),
                         returnSoftmaxLse ? output(softmaxMax, "softmax_max") : Tensor(),
                         returnSoftmaxLse ? output(softmaxSum, "softmax_sum") : Tensor(),
                         scaleValue,
                         sparseBlockSize,
                         is_causal_mode(sparseMode, preTokens, nextTokens)};
    const SparseBatch batch(
        {layoutQuery, "layout_query", given.query,
         optional_input(actualSeqLengthsQuery, "actual_seq_lengths_query")},
        {layoutKv, "layout_kv", keys, optional_input(actualSeqLengthsKv, "actual_seq_lengths_kv")},
        optional_input(blockTable, "block_table"), kFeatures);
    require(attentionMode == 2, kInvalid, "attention_mode is ", attentionMode,
            ", but it must be 2");
    require(!returnSoftmaxLse || !batch.is_paged(), kInvalid,
            "return_softmax_lse does not go with the layout PA_BSND");
    SparseAttentionArgs args = checked(given, batch);
    if (sink_scores) require_a5("sinks");
    sink_scores.require_dtype({ACL_FLOAT});
    sink_scores.require_shape({args.dense.heads()});
    args.dense.sinks = Matrix::single_column(sink_scores);  // The kernel's queries are the heads.
    plan.launch([batch, args] { attend(batch, args); });
  });
}

aclnnStatus aclnnSparseFlashAttentionGetWorkspaceSize(
    const aclTensor* query, const aclTensor* key, const aclTensor* value,
    const aclTensor* sparseIndices, const aclTensor* blockTable,
    const aclTensor* actualSeqLengthsQuery, const aclTensor* actualSeqLengthsKv,
    const aclTensor* queryRope, const aclTensor* keyRope, double scaleValue,
    int64_t sparseBlockSize, char* layoutQuery, char* layoutKv, int64_t sparseMode,
    int64_t preTokens, int64_t nextTokens, int64_t attentionMode, bool returnSoftmaxLse,
    const aclTensor* attentionOut, const aclTensor* softmaxMax, const aclTensor* softmaxSum,
    uint64_t* workspaceSize, aclOpExecutor** executor) {
  return aclnnSparseFlashAttentionV2GetWorkspaceSize(
      query, key, value, sparseIndices, blockTable, actualSeqLengthsQuery, actualSeqLengthsKv,
      queryRope, keyRope, nullptr, scaleValue, sparseBlockSize, layoutQuery, layoutKv, sparseMode,
      preTokens, nextTokens, attentionMode, returnSoftmaxLse, attentionOut, softmaxMax, softmaxSum,
      workspaceSize, executor);
}

aclnnStatus aclnnSparseFlashAttentionGradGetWorkspaceSize(
    const aclTensor* query, const aclTensor* key, const aclTensor* value,
    const aclTensor* sparseIndices, const aclTensor* dOut, const aclTensor* out,
    const aclTensor* softmaxMax, const aclTensor* softmaxSum,
    const aclTensor* actualSeqLengthsQuery, const aclTensor* actualSeqLengthsKv,
    const aclTensor* queryRope, const aclTensor* keyRope, double scaleValue,
    int64_t sparseBlockSize, char* layout, int64_t sparseMode, int64_t preTokens,
    int64_t nextTokens, bool /*deterministic*/, const aclTensor* dQuery, const aclTensor* dKey,
    const aclTensor* dValue, const aclTensor* dQueryRope, const aclTensor* dKeyRope,
    uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("npu_sparse_flash_attention_grad", workspaceSize, executor, [&](Plan& plan) {
    const Tensor keys = input(key, "key"), grad_out = input(dOut, "d_out");
    const Tensor grad_query = output(dQuery, "d_query"), grad_key = output(dKey, "d_key");
    const Tensor grad_value = output(dValue, "d_value");
    const Tensor grad_query_rope = queryRope ? output(dQueryRope, "d_query_rope") : Tensor();
    const Tensor grad_key_rope = keyRope ? output(dKeyRope, "d_key_rope") : Tensor();
    const Operands given{input(query, "query"),
                         input(value, "value"),
                         input(sparseIndices, "sparse_indices"),
                         optional_input(queryRope, "query_rope"),
                         optional_input(keyRope, "key_rope"),
                         input(out, "out"),
                         input(softmaxMax, "softmax_max"),
                         input(softmaxSum, "softmax_sum"),
                         scaleValue,
                         sparseBlockSize,
                         is_causal_mode(sparseMode, preTokens, nextTokens)};
    const SparseBatch batch(
        {layout, "layout", given.query, optional_input(actualSeqLengthsQuery, "actual_seq_qlen")},
        {layout, "layout", keys, optional_input(actualSeqLengthsKv, "actual_seq_kvlen")}, Tensor(),
        kFeatures);
    SparseAttentionArgs args = checked(given, batch);
    for (const Tensor* gradient :
         {&grad_out, &grad_query, &grad_key, &grad_value, &grad_query_rope, &grad_key_rope})
      gradient->require_dtype_of(given.query);
    AttentionGradArgs& dense = args.dense;
    dense.grad_out = batch.by_query(grad_out, dense.heads(), kFeatures);
    dense.grad_query = batch.by_query(grad_query, dense.heads(), kFeatures);
    dense.grad_query_rope = batch.by_query(grad_query_rope, dense.heads(), kRopeFeatures);
    dense.grad_key = batch.by_key(grad_key, kFeatures);
    dense.grad_value = batch.by_key(grad_value, kFeatures);
    args.grad_key_rope = batch.by_key(grad_key_rope, kRopeFeatures);
    plan.launch([batch, args] { differentiate(batch, args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnSparseFlashAttention);
CANN_DEFINE_LAUNCH(aclnnSparseFlashAttentionV2);
CANN_DEFINE_LAUNCH(aclnnSparseFlashAttentionGrad);
