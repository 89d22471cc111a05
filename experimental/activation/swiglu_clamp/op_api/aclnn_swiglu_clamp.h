// SwiGLU whose gate is clamped after the activation.
#ifndef ACLNNOP_ACLNN_SWIGLU_CLAMP_H_
#define ACLNNOP_ACLNN_SWIGLU_CLAMP_H_

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

ACLNN_API aclnnStatus aclnnSwigluClampGetWorkspaceSize(const aclTensor* x, double limit,
                                                       aclTensor* y, uint64_t* workspaceSize,
                                                       aclOpExecutor** executor);

ACLNN_API aclnnStatus aclnnSwigluClamp(void* workspace, uint64_t workspaceSize,
                                       aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif  // ACLNNOP_ACLNN_SWIGLU_CLAMP_H_
