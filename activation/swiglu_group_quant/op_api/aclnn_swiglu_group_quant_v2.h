// aclnnSwigluGroupQuant with quantMode 5, and its alpha and bias.
#ifndef ACLNNOP_ACLNN_SWIGLU_GROUP_QUANT_V2_H_
#define ACLNNOP_ACLNN_SWIGLU_GROUP_QUANT_V2_H_

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

ACLNN_API aclnnStatus aclnnSwigluGroupQuantV2GetWorkspaceSize(
    const aclTensor* x, const aclTensor* weightOptional, const aclTensor* groupIndexOptional,
    const aclTensor* scaleOptional, int64_t dstType, int64_t quantMode, int64_t blockSize,
    bool roundScale, double clampLimit, double dstTypeMax, bool outputOrigin, double alpha,
    double bias, const aclTensor* yOut, const aclTensor* yScaleOut, const aclTensor* yOriginOut,
    uint64_t* workspaceSize, aclOpExecutor** executor);

ACLNN_API aclnnStatus aclnnSwigluGroupQuantV2(void* workspace, uint64_t workspaceSize,
                                              aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif  // ACLNNOP_ACLNN_SWIGLU_GROUP_QUANT_V2_H_
