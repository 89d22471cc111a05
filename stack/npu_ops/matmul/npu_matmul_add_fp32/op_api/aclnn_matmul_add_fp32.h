// c += x^T @ weight. It is no part of CANN: a card takes this operator from the ATB library.
#ifndef ACLNNOP_ACLNN_MATMUL_ADD_FP32_H_
#define ACLNNOP_ACLNN_MATMUL_ADD_FP32_H_

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

ACLNN_API aclnnStatus softNpuPrivateMatmulAddFp32GetWorkspaceSize(const aclTensor* x,
                                                                  const aclTensor* weight,
                                                                  aclTensor* c,
                                                                  uint64_t* workspaceSize,
                                                                  aclOpExecutor** executor);

ACLNN_API aclnnStatus softNpuPrivateMatmulAddFp32(void* workspace, uint64_t workspaceSize,
                                                  aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif  // ACLNNOP_ACLNN_MATMUL_ADD_FP32_H_
