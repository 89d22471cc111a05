// The gradient of the blend in aclnnClaGateQuant.
#ifndef ACLNNOP_ACLNN_CLA_GATE_BACKWARD_H_
#define ACLNNOP_ACLNN_CLA_GATE_BACKWARD_H_

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

ACLNN_API aclnnStatus aclnnClaGateBackwardGetWorkspaceSize(
    const aclTensor* gradMerged, const aclTensor* globalAttn, const aclTensor* localAttn,
    const aclTensor* globalGateLogits, const aclTensor* localGateLogits,
    const char* inputAttnLayout, const aclTensor* gradGlobalAttnOut,
    const aclTensor* gradLocalAttnOut, const aclTensor* gradGlobalGateLogitsOut,
    const aclTensor* gradLocalGateLogitsOut, uint64_t* workspaceSize, aclOpExecutor** executor);

ACLNN_API aclnnStatus aclnnClaGateBackward(void* workspace, uint64_t workspaceSize,
                                           aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif  // ACLNNOP_ACLNN_CLA_GATE_BACKWARD_H_
