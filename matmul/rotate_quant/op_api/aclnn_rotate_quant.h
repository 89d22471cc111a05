// Multiplies each run of a row by a rotation matrix, and quantises the result.
#ifndef ACLNNOP_ACLNN_ROTATE_QUANT_H_
#define ACLNNOP_ACLNN_ROTATE_QUANT_H_

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

ACLNN_API aclnnStatus aclnnRotateQuantGetWorkspaceSize(
    const aclTensor* x, const aclTensor* rotation, const aclTensor* alpha, int64_t axis,
    char* roundMode, int64_t scaleAlg, double dstTypeMax, bool trans, aclTensor* yOut,
    aclTensor* scaleOut, uint64_t* workspaceSize, aclOpExecutor** executor);

ACLNN_API aclnnStatus aclnnRotateQuant(void* workspace, uint64_t workspaceSize,
                                       aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif  // ACLNNOP_ACLNN_ROTATE_QUANT_H_
