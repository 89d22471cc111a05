// From MX FP4 to FP8 with one scale for each tile of 32 by 32.
#ifndef ACLNNOP_ACLNN_MX_TO_BLOCK_MX_QUANT_H_
#define ACLNNOP_ACLNN_MX_TO_BLOCK_MX_QUANT_H_

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

ACLNN_API aclnnStatus aclnnMxToBlockMxQuantGetWorkspaceSize(
    const aclTensor* x, const aclTensor* mxscale, int64_t dstType, const aclTensor* y,
    const aclTensor* scale1, const aclTensor* scale2, uint64_t* workspaceSize,
    aclOpExecutor** executor);

ACLNN_API aclnnStatus aclnnMxToBlockMxQuant(void* workspace, uint64_t workspaceSize,
                                            aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif  // ACLNNOP_ACLNN_MX_TO_BLOCK_MX_QUANT_H_
