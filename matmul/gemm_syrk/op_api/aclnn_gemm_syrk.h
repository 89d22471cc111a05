// The symmetric rank-k update c = alpha * (a @ a^T) + beta * c, in place.
#ifndef ACLNNOP_ACLNN_GEMM_SYRK_H_
#define ACLNNOP_ACLNN_GEMM_SYRK_H_

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

ACLNN_API aclnnStatus aclnnGemmSyrkGetWorkspaceSize(const aclTensor* a, aclTensor* cRef,
                                                    const aclScalar* alphaOptional,
                                                    const aclScalar* betaOptional, bool transposeX,
                                                    const char* fillMode, uint64_t* workspaceSize,
                                                    aclOpExecutor** executor);

ACLNN_API aclnnStatus aclnnGemmSyrk(void* workspace, uint64_t workspaceSize,
                                    aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif  // ACLNNOP_ACLNN_GEMM_SYRK_H_
