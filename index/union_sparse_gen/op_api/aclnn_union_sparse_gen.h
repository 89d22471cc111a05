// For each run of 8 queries: the key blocks that any of them chose, and who sees each key.
#ifndef ACLNNOP_ACLNN_UNION_SPARSE_GEN_H_
#define ACLNNOP_ACLNN_UNION_SPARSE_GEN_H_

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

ACLNN_API aclnnStatus aclnnUnionSparseGenGetWorkspaceSize(
    const aclTensor* sparseBlockIdx, const aclTensor* sparseBlockCount,
    const aclTensor* cuSqlenQOptional, const aclTensor* cuSqlenKvOptional,
    const aclTensor* seqUsedQOptional, const aclTensor* seqUsedKvOptional,
    const aclIntArray* blockShape, int64_t unionSize, int64_t maskType, int64_t maxQSeqlen,
    int64_t maxKvSeqlen, int64_t layoutSparsePattern, bool isInputIdxSorted,
    int64_t residualBlockMode, int64_t totalqUnionNum, int64_t maxLogicalBlocks,
    aclTensor* unionSparseIdx, aclTensor* unionSparseCount, aclTensor* exactMask,
    uint64_t* workspaceSize, aclOpExecutor** executor);

ACLNN_API aclnnStatus aclnnUnionSparseGen(void* workspace, uint64_t workspaceSize,
                                          aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif  // ACLNNOP_ACLNN_UNION_SPARSE_GEN_H_
