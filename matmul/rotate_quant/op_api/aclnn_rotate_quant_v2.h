// aclnnRotateQuant with a rotation for each group of rows.
#ifndef ACLNNOP_ACLNN_ROTATE_QUANT_V2_H_
#define ACLNNOP_ACLNN_ROTATE_QUANT_V2_H_

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

ACLNN_API aclnnStatus aclnnRotateQuantV2GetWorkspaceSize(
    const aclTensor* x, const aclTensor* rotation, const aclTensor* alpha,
    const aclTensor* groupList, int64_t groupListType, int64_t axis, char* roundMode,
    int64_t scaleAlg, double dstTypeMax, bool trans, aclTensor* yOut, aclTensor* scaleOut,
    uint64_t* workspaceSize, aclOpExecutor** executor);

ACLNN_API aclnnStatus aclnnRotateQuantV2(void* workspace, uint64_t workspaceSize,
                                         aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif  // ACLNNOP_ACLNN_ROTATE_QUANT_V2_H_
