#include "aclnnop/aclnn_clipped_swiglu_v2.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

Tensor clipped_swiglu(const Tensor& x, const OptionalTensor& group_index, int64_t dim, double alpha,
                      double limit, double bias, bool interleaved, int64_t clamp_mode) {
  Tensor y = empty(x, halved(x, "x", dim));
  ACLNN_CMD(aclnnClippedSwigluV2, x, group_index, dim, alpha, limit, bias, interleaved, clamp_mode,
            y);
  return y;
}

CANN_KERNELS(CANN_KERNEL(clipped_swiglu));

}  // namespace cann_ops_nn
