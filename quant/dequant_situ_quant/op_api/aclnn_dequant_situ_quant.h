// Dequantisation, the SiTU gate, then quantisation to int8.
#ifndef ACLNNOP_ACLNN_DEQUANT_SITU_QUANT_H_
#define ACLNNOP_ACLNN_DEQUANT_SITU_QUANT_H_

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

ACLNN_API aclnnStatus aclnnDequantSituQuantGetWorkspaceSize(
    const aclTensor* x, const aclTensor* weightScaleOptional,
    const aclTensor* activationScaleOptional, const aclTensor* biasOptional,
    const aclTensor* quantScaleOptional, const aclTensor* quantOffsetOptional,
    const aclTensor* groupIndexOptional, double beta, double linearBeta, bool activateLeft,
    char* quantTypeOptional, const aclTensor* yOut, const aclTensor* yScaleOut,
    uint64_t* workspaceSize, aclOpExecutor** executor);

ACLNN_API aclnnStatus aclnnDequantSituQuant(void* workspace, uint64_t workspaceSize,
                                            aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif  // ACLNNOP_ACLNN_DEQUANT_SITU_QUANT_H_
