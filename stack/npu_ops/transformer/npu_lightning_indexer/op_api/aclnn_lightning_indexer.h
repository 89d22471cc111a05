// Chooses each query's keys for sparse attention.
#ifndef ACLNNOP_ACLNN_LIGHTNING_INDEXER_H_
#define ACLNNOP_ACLNN_LIGHTNING_INDEXER_H_

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

ACLNN_API aclnnStatus aclnnLightningIndexerGetWorkspaceSize(
    const aclTensor* query, const aclTensor* key, const aclTensor* weights,
    const aclTensor* actualSeqLengthsQuery, const aclTensor* actualSeqLengthsKey,
    const aclTensor* blockTable, char* layoutQuery, char* layoutKey, int64_t sparseCount,
    int64_t sparseMode, int64_t preTokens, int64_t nextTokens, bool returnValues,
    const aclTensor* sparseIndices, const aclTensor* sparseValues, uint64_t* workspaceSize,
    aclOpExecutor** executor);

ACLNN_API aclnnStatus aclnnLightningIndexer(void* workspace, uint64_t workspaceSize,
                                            aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif  // ACLNNOP_ACLNN_LIGHTNING_INDEXER_H_
