// MX quantisation with one scale for each tile of 32 by 32.
#ifndef ACLNNOP_ACLNN_DYNAMIC_BLOCK_MX_QUANT_H_
#define ACLNNOP_ACLNN_DYNAMIC_BLOCK_MX_QUANT_H_

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

ACLNN_API aclnnStatus aclnnDynamicBlockMxQuantGetWorkspaceSize(
    const aclTensor* x, char* roundModeOptional, int64_t dstType, int64_t scaleAlg,
    double dstTypeMax, const aclTensor* yOut, const aclTensor* scale1Out,
    const aclTensor* scale2Out, uint64_t* workspaceSize, aclOpExecutor** executor);

ACLNN_API aclnnStatus aclnnDynamicBlockMxQuant(void* workspace, uint64_t workspaceSize,
                                               aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif  // ACLNNOP_ACLNN_DYNAMIC_BLOCK_MX_QUANT_H_
