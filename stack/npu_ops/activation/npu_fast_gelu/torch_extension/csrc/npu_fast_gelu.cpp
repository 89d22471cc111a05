#include "aclnnop/aclnn_fast_gelu.h"
#include "aclnnop/aclnn_fast_gelu_backward.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

Tensor npu_fast_gelu(const Tensor& x) {
  Tensor y = empty(x, x.sizes());
  ACLNN_CMD(aclnnFastGelu, x, y);
  return y;
}

Tensor npu_fast_gelu_backward(const Tensor& grad, const Tensor& x) {
  Tensor grad_x = empty(x, x.sizes());
  ACLNN_CMD(aclnnFastGeluBackward, grad, x, grad_x);
  return grad_x;
}

CANN_KERNELS(CANN_KERNEL(npu_fast_gelu), CANN_KERNEL(npu_fast_gelu_backward));

}  // namespace cann_ops_nn
