// A cast to an 8-bit float with a scale for each group of rows, and each group's peak.
#ifndef ACLNNOP_ACLNN_QUANT_MAX_V2_H_
#define ACLNNOP_ACLNN_QUANT_MAX_V2_H_

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

ACLNN_API aclnnStatus aclnnQuantMaxV2GetWorkspaceSize(
    const aclTensor* x, const aclTensor* xScaleOptional, const aclTensor* groupListOptional,
    const char* roundMode, int64_t dstType, float dstTypeMax, const aclTensor* yOut,
    const aclTensor* amaxOut, const aclTensor* yScaleOutOptional, uint64_t* workspaceSize,
    aclOpExecutor** executor);

ACLNN_API aclnnStatus aclnnQuantMaxV2(void* workspace, uint64_t workspaceSize,
                                      aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif  // ACLNNOP_ACLNN_QUANT_MAX_V2_H_
