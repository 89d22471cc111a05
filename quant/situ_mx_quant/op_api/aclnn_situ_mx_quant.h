// The SiTU gate, then MX quantisation along the last dimension.
#ifndef ACLNNOP_ACLNN_SITU_MX_QUANT_H_
#define ACLNNOP_ACLNN_SITU_MX_QUANT_H_

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

ACLNN_API aclnnStatus aclnnSituMxQuantGetWorkspaceSize(
    const aclTensor* x, double beta, double linearBeta, bool activateLeft, int64_t axis,
    int64_t dstType, char* roundModeOptional, const aclTensor* yOut, const aclTensor* yScaleOut,
    uint64_t* workspaceSize, aclOpExecutor** executor);

ACLNN_API aclnnStatus aclnnSituMxQuant(void* workspace, uint64_t workspaceSize,
                                       aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif  // ACLNNOP_ACLNN_SITU_MX_QUANT_H_
