#include "aclnn_union_sparse_gen.h"

#include <algorithm>

#include "../op_kernel/union_sparse_gen.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

void require_value(const char* name, int64_t value, int64_t only) {
  require(value == only, kInvalid, name, " is ", value, ", but it must be ", only);
}

void require_within(const char* name, int64_t value, int64_t least, int64_t most = INT32_MAX) {
  require(value >= least && value <= most, kInvalid, name, " is ", value, ", but it must be from ",
          least, " to ", most);
}

// Gives the number of requests.
int64_t check_lengths(const Tensor& cu_q, const Tensor& cu_kv, const Tensor& used_q,
                      const Tensor& used_kv, int64_t max_q, int64_t tokens) {
  require(cu_q || used_q, kInvalid, "seq_used_q is required without cu_sqlen_q");
  require(cu_kv || used_kv, kInvalid, "seq_used_kv is required without cu_sqlen_kv");
  cu_q.require_not_empty();
  const int64_t requests = cu_q ? cu_q.numel() - 1 : used_q.numel();
  for (const Tensor* totals : {&cu_q, &cu_kv}) {
    totals->require_dtype({ACL_INT64});
    totals->require_shape({requests + 1});
  }
  for (const Tensor* lengths : {&used_q, &used_kv}) {
    lengths->require_dtype({ACL_INT32});
    lengths->require_shape({requests});
  }
  require(cu_q || (max_q > 0 && tokens % max_q == 0 && tokens / max_q == requests), kInvalid,
          "max_q_seqlen is ", max_q, ", but without cu_sqlen_q it must be positive, and cut the ",
          tokens, " queries into ", requests, " requests");
  return requests;
}

}  // namespace

aclnnStatus aclnnUnionSparseGenGetWorkspaceSize(
    const aclTensor* sparseBlockIdx, const aclTensor* sparseBlockCount,
    const aclTensor* cuSqlenQOptional, const aclTensor* cuSqlenKvOptional,
    const aclTensor* seqUsedQOptional, const aclTensor* seqUsedKvOptional,
    const aclIntArray* blockShape, int64_t unionSize, int64_t maskType, int64_t maxQSeqlen,
    int64_t maxKvSeqlen, int64_t layoutSparsePattern, bool isInputIdxSorted,
    int64_t residualBlockMode, int64_t totalqUnionNum, int64_t maxLogicalBlocks,
    aclTensor* unionSparseIdx, aclTensor* unionSparseCount, aclTensor* exactMask,
    uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("union_sparse_gen", workspaceSize, executor, [&](Plan& plan) {
    const Tensor chosen = input(sparseBlockIdx, "sparse_block_idx");
    const Tensor counts = input(sparseBlockCount, "sparse_block_count");
    const Tensor cu_q = optional_input(cuSqlenQOptional, "cu_sqlen_q");
    const Tensor cu_kv = optional_input(cuSqlenKvOptional, "cu_sqlen_kv");
    const Tensor used_q = optional_input(seqUsedQOptional, "seq_used_q");
    const Tensor used_kv = optional_input(seqUsedKvOptional, "seq_used_kv");
    const Tensor blocks = output(unionSparseIdx, "union_sparse_idx");
    const Tensor sizes = output(unionSparseCount, "union_sparse_count");
    const Tensor mask = output(exactMask, "exact_mask");
    require(blockShape != nullptr, kNullArgument, "block_shape is null, but it is required");

    require(optional_integers(blockShape, "block_shape") == std::vector<int64_t>{1, kKeyBlock},
            kInvalid, "block_shape must be [1, 128]");
    require_value("union_size", unionSize, kUnionSize);
    require_value("layout_sparse_pattern", layoutSparsePattern, 4);
    require_value("residual_block_mode", residualBlockMode, 0);
    require(isInputIdxSorted, kInvalid, "is_input_idx_sorted is false, but it must be true");
    require_within("mask_type", maskType, 0, 1);
    require_within("max_q_seqlen", maxQSeqlen, -1, INT64_MAX);
    require_within("max_kv_seqlen", maxKvSeqlen, -1, INT64_MAX);
    require_within("totalq_union_num", totalqUnionNum, 0, INT64_MAX);
    require_within("max_logical_blocks", maxLogicalBlocks, 1);
    for (const Tensor* tensor : {&chosen, &counts, &blocks, &sizes, &mask})
      tensor->require_dtype({ACL_INT32});
    chosen.require_rank(3, 3);
    chosen.require_that(chosen.shape[0] > 0 && chosen.shape[2] > 0, kInvalid,
                        "its first and last dimensions must not be 0");
    counts.require_shape(chosen.shape.before(-1));
    const int64_t capacity =
        std::min(kUnionSize * std::min(chosen.shape[2], maxLogicalBlocks), maxLogicalBlocks);
    sizes.require_shape({chosen.shape[0], totalqUnionNum});
    blocks.require_shape(sizes.shape + Shape{capacity});
    mask.require_shape(sizes.shape + Shape{capacity * kKeyBlock});

    UnionSparseGenArgs args;
    args.requests = check_lengths(cu_q, cu_kv, used_q, used_kv, maxQSeqlen, chosen.shape[1]);
    args.chosen = Matrix(chosen);
    args.counts = Matrix(counts);
    args.queries = {Matrix::single_column(cu_q), Matrix::single_column(used_q)};
    args.keys = {Matrix::single_column(cu_kv), Matrix::single_column(used_kv)};
    args.blocks = Matrix(blocks);
    args.sizes = Matrix(sizes);
    args.mask = Matrix(mask);
    args.max_queries = maxQSeqlen;
    args.max_blocks = maxLogicalBlocks;
    args.causal = maskType == 1;
    plan.launch([args] { dispatch::union_sparse_gen(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnUnionSparseGen);
