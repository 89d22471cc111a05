#include "aclnnop/aclnn_swiglu_clamp.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

Tensor swiglu_clamp(const Tensor& x, double limit) {
  Tensor y = empty(x, halved(x, "x"));
  ACLNN_CMD(aclnnSwigluClamp, x, limit, y);
  return y;
}

CANN_KERNELS(CANN_KERNEL(swiglu_clamp));

}  // namespace cann_ops_nn
