// One probability for each row: a dot product, a bias, a temperature and a sigmoid.
#ifndef ACLNNOP_ACLNN_CONFIDENCE_HEAD_FUSED_H_
#define ACLNNOP_ACLNN_CONFIDENCE_HEAD_FUSED_H_

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

ACLNN_API aclnnStatus aclnnConfidenceHeadFusedGetWorkspaceSize(
    const aclTensor* hidden, const aclTensor* weight, const aclTensor* markovEmbOptional,
    const aclTensor* temperatureOptional, const aclTensor* biasOptional,
    const aclScalar* clampLowOptional, const aclScalar* clampHighOptional, const aclTensor* out,
    uint64_t* workspaceSize, aclOpExecutor** executor);

ACLNN_API aclnnStatus aclnnConfidenceHeadFused(void* workspace, uint64_t workspaceSize,
                                               aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif  // ACLNNOP_ACLNN_CONFIDENCE_HEAD_FUSED_H_
