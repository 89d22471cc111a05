// A quantised batched product whose batch is the middle dimension of x1 and of the result.
// WeightNz takes an 8-bit x2 in FRACTAL_NZ.
#ifndef ACLNNOP_ACLNN_TRANSPOSE_QUANT_BATCH_MAT_MUL_H_
#define ACLNNOP_ACLNN_TRANSPOSE_QUANT_BATCH_MAT_MUL_H_

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

ACLNN_API aclnnStatus aclnnTransposeQuantBatchMatMulGetWorkspaceSize(
    const aclTensor* x1, const aclTensor* x2, const aclTensor* bias, const aclTensor* x1Scale,
    const aclTensor* x2Scale, int32_t dtype, int64_t groupSize, const aclIntArray* permX1,
    const aclIntArray* permX2, const aclIntArray* permY, int32_t batchSplitFactor, aclTensor* out,
    uint64_t* workspaceSize, aclOpExecutor** executor);

ACLNN_API aclnnStatus aclnnTransposeQuantBatchMatMul(void* workspace, uint64_t workspaceSize,
                                                     aclOpExecutor* executor, aclrtStream stream);

ACLNN_API aclnnStatus aclnnTransposeQuantBatchMatMulWeightNzGetWorkspaceSize(
    const aclTensor* x1, const aclTensor* x2, const aclTensor* bias, const aclTensor* x1Scale,
    const aclTensor* x2Scale, int32_t dtype, int64_t groupSize, const aclIntArray* permX1,
    const aclIntArray* permX2, const aclIntArray* permY, int32_t batchSplitFactor, aclTensor* out,
    uint64_t* workspaceSize, aclOpExecutor** executor);

ACLNN_API aclnnStatus aclnnTransposeQuantBatchMatMulWeightNz(void* workspace,
                                                             uint64_t workspaceSize,
                                                             aclOpExecutor* executor,
                                                             aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif  // ACLNNOP_ACLNN_TRANSPOSE_QUANT_BATCH_MAT_MUL_H_
