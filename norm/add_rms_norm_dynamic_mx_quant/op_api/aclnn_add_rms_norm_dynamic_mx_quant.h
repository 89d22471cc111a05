// A residual sum, RMS normalisation, and MX quantisation along the last dimension.
#ifndef ACLNNOP_ACLNN_ADD_RMS_NORM_DYNAMIC_MX_QUANT_H_
#define ACLNNOP_ACLNN_ADD_RMS_NORM_DYNAMIC_MX_QUANT_H_

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

ACLNN_API aclnnStatus aclnnAddRmsNormDynamicMxQuantGetWorkspaceSize(
    const aclTensor* x1, const aclTensor* x2, const aclTensor* gamma, const aclTensor* beta,
    double epsilon, int64_t scaleAlg, char* roundMode, int64_t dstType, bool outputRstd,
    aclTensor* yOut, aclTensor* xOut, aclTensor* mxscaleOut, aclTensor* rstdOut,
    uint64_t* workspaceSize, aclOpExecutor** executor);

ACLNN_API aclnnStatus aclnnAddRmsNormDynamicMxQuant(void* workspace, uint64_t workspaceSize,
                                                    aclOpExecutor* executor, aclrtStream stream);

ACLNN_API aclnnStatus aclnnAddRmsNormDynamicMxQuantV2GetWorkspaceSize(
    const aclTensor* x1, const aclTensor* x2, const aclTensor* gamma, const aclTensor* beta,
    const aclTensor* x3Optional, double epsilon, int64_t scaleAlg, char* roundMode, int64_t dstType,
    bool outputRstd, aclTensor* yOut, aclTensor* xOut, aclTensor* mxscaleOut, aclTensor* rstdOut,
    uint64_t* workspaceSize, aclOpExecutor** executor);

ACLNN_API aclnnStatus aclnnAddRmsNormDynamicMxQuantV2(void* workspace, uint64_t workspaceSize,
                                                      aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif  // ACLNNOP_ACLNN_ADD_RMS_NORM_DYNAMIC_MX_QUANT_H_
