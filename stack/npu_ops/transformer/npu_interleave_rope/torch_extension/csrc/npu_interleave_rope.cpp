#include "aclnnop/aclnn_interleave_rope.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

Tensor npu_interleave_rope(const Tensor& x, const Tensor& cos, const Tensor& sin) {
  Tensor y = empty(x, x.sizes());
  ACLNN_CMD(aclnnInterleaveRope, x, cos, sin, y);
  return y;
}

CANN_KERNELS(CANN_KERNEL(npu_interleave_rope));

}  // namespace cann_ops_nn
