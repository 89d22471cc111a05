// aclnnCrossEntropySumExpAndIndexLogit, with the exponentials in place of the logits.
#ifndef ACLNNOP_ACLNN_INPLACE_CROSS_ENTROPY_SUM_EXP_AND_INDEX_LOGIT_H_
#define ACLNNOP_ACLNN_INPLACE_CROSS_ENTROPY_SUM_EXP_AND_INDEX_LOGIT_H_

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

ACLNN_API aclnnStatus aclnnInplaceCrossEntropySumExpAndIndexLogitGetWorkspaceSize(
    aclTensor* vocabParallelLogits, const aclTensor* target, const aclTensor* globalLogitsMax,
    int64_t vocabStartIndex, int64_t vocabEndIndex, const aclTensor* predictedLogits,
    const aclTensor* sumExpLogits, const aclTensor* targetOffset, const aclTensor* targetMask,
    uint64_t* workspaceSize, aclOpExecutor** executor);

ACLNN_API aclnnStatus aclnnInplaceCrossEntropySumExpAndIndexLogit(void* workspace,
                                                                  uint64_t workspaceSize,
                                                                  aclOpExecutor* executor,
                                                                  aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif  // ACLNNOP_ACLNN_INPLACE_CROSS_ENTROPY_SUM_EXP_AND_INDEX_LOGIT_H_
