// A bfloat16 matrix times a float32 weight that is given as two bfloat16 halves.
#ifndef ACLNNOP_ACLNN_MATMUL_EMU_SPLIT_WEIGHT_H_
#define ACLNNOP_ACLNN_MATMUL_EMU_SPLIT_WEIGHT_H_

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

ACLNN_API aclnnStatus aclnnMatmulEmuSplitWeightGetWorkspaceSize(
    const aclTensor* x, const aclTensor* wHigh, const aclTensor* wLow, const aclTensor* y,
    float wLowScale, int8_t yDtype, uint64_t* workspaceSize, aclOpExecutor** executor);

ACLNN_API aclnnStatus aclnnMatmulEmuSplitWeight(void* workspace, uint64_t workspaceSize,
                                                aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif  // ACLNNOP_ACLNN_MATMUL_EMU_SPLIT_WEIGHT_H_
