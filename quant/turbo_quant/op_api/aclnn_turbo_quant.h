// Compresses rows of 512 floats to 4-bit codebook indices, with their lengths apart.
#ifndef ACLNNOP_ACLNN_TURBO_QUANT_H_
#define ACLNNOP_ACLNN_TURBO_QUANT_H_

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

ACLNN_API aclnnStatus aclnnTurboQuantGetWorkspaceSize(const aclTensor* latent,
                                                      const aclTensor* centroids,
                                                      const aclTensor* y, const aclTensor* scale,
                                                      uint64_t* workspaceSize,
                                                      aclOpExecutor** executor);

ACLNN_API aclnnStatus aclnnTurboQuant(void* workspace, uint64_t workspaceSize,
                                      aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif  // ACLNNOP_ACLNN_TURBO_QUANT_H_
