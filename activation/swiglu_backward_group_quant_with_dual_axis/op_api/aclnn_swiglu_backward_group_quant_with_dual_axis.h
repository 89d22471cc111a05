// The gradient of a clipped and weighted SwiGLU, as MX FP8 along both axes.
#ifndef ACLNNOP_ACLNN_SWIGLU_BACKWARD_GROUP_QUANT_WITH_DUAL_AXIS_H_
#define ACLNNOP_ACLNN_SWIGLU_BACKWARD_GROUP_QUANT_WITH_DUAL_AXIS_H_

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

ACLNN_API aclnnStatus aclnnSwigluBackwardGroupQuantWithDualAxisGetWorkspaceSize(
    const aclTensor* gradY, const aclTensor* x, const aclTensor* weightOptional,
    const aclTensor* yOriginOptional, const aclTensor* groupIndexOptional, double clampLimit,
    double alpha, double bias, int64_t quantMode, int64_t dstType, const aclTensor* y1Out,
    const aclTensor* scale1Out, const aclTensor* y2Out, const aclTensor* scale2Out,
    const aclTensor* gradWeightOutOptional, uint64_t* workspaceSize, aclOpExecutor** executor);

ACLNN_API aclnnStatus aclnnSwigluBackwardGroupQuantWithDualAxis(void* workspace,
                                                                uint64_t workspaceSize,
                                                                aclOpExecutor* executor,
                                                                aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif  // ACLNNOP_ACLNN_SWIGLU_BACKWARD_GROUP_QUANT_WITH_DUAL_AXIS_H_
