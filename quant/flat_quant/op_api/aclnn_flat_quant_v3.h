// Transforms each token's matrix from both sides and quantises it to the 4-bit type of out.
#ifndef ACLNNOP_ACLNN_FLAT_QUANT_V3_H_
#define ACLNNOP_ACLNN_FLAT_QUANT_V3_H_

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

ACLNN_API aclnnStatus aclnnFlatQuantV3GetWorkspaceSize(
    const aclTensor* x, const aclTensor* kroneckerP1, const aclTensor* kroneckerP2,
    const aclTensor* groupListOptional, double clipRatio, double dstTypeMax, int64_t groupListType,
    aclTensor* out, aclTensor* quantScale, uint64_t* workspaceSize, aclOpExecutor** executor);

ACLNN_API aclnnStatus aclnnFlatQuantV3(void* workspace, uint64_t workspaceSize,
                                       aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif  // ACLNNOP_ACLNN_FLAT_QUANT_V3_H_
