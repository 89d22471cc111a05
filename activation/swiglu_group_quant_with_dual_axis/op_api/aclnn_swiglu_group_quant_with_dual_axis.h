// A clipped and weighted SwiGLU, as MX FP8 along its rows and down its columns.
#ifndef ACLNNOP_ACLNN_SWIGLU_GROUP_QUANT_WITH_DUAL_AXIS_H_
#define ACLNNOP_ACLNN_SWIGLU_GROUP_QUANT_WITH_DUAL_AXIS_H_

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

ACLNN_API aclnnStatus aclnnSwigluGroupQuantWithDualAxisGetWorkspaceSize(
    const aclTensor* x, const aclTensor* weightOptional, const aclTensor* groupIndexOptional,
    int64_t dstType, int64_t quantMode, double clampLimit, bool outputOrigin, double alpha,
    double bias, const aclTensor* y1Out, const aclTensor* y1ScaleOut, const aclTensor* y2Out,
    const aclTensor* y2ScaleOut, const aclTensor* yOriginOut, uint64_t* workspaceSize,
    aclOpExecutor** executor);

ACLNN_API aclnnStatus aclnnSwigluGroupQuantWithDualAxis(void* workspace, uint64_t workspaceSize,
                                                        aclOpExecutor* executor,
                                                        aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif  // ACLNNOP_ACLNN_SWIGLU_GROUP_QUANT_WITH_DUAL_AXIS_H_
