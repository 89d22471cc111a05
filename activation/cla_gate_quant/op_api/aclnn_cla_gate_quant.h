// Blends two attention outputs by a gate for each head, and quantises the blend to MX.
#ifndef ACLNNOP_ACLNN_CLA_GATE_QUANT_H_
#define ACLNNOP_ACLNN_CLA_GATE_QUANT_H_

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

ACLNN_API aclnnStatus aclnnClaGateQuantGetWorkspaceSize(
    const aclTensor* globalAttn, const aclTensor* localAttn, const aclTensor* globalGateLogits,
    const aclTensor* localGateLogits, const char* roundMode, int64_t scaleAlg, int64_t dstType,
    const char* inputAttnLayout, bool dualAxisFlag, const aclTensor* rowDataOut,
    const aclTensor* rowScaleOut, const aclTensor* colDataOut, const aclTensor* colScaleOut,
    uint64_t* workspaceSize, aclOpExecutor** executor);

ACLNN_API aclnnStatus aclnnClaGateQuant(void* workspace, uint64_t workspaceSize,
                                        aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif  // ACLNNOP_ACLNN_CLA_GATE_QUANT_H_
