#include "aclnnop/aclnn_scaled_masked_softmax.h"
#include "aclnnop/aclnn_scaled_masked_softmax_backward.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

Tensor npu_scaled_masked_softmax(const Tensor& x, const Tensor& mask, const at::Scalar& scale,
                                 bool fixed_triu_mask) {
  Tensor y = empty(x, x.sizes());
  ACLNN_CMD(aclnnScaledMaskedSoftmax, x, mask, scale.toDouble(), fixed_triu_mask, y);
  return y;
}

Tensor npu_scaled_masked_softmax_backward(const Tensor& y_grad, const Tensor& y, const Tensor& mask,
                                          const at::Scalar& scale, bool fixed_triu_mask) {
  Tensor x_grad = empty(y, y.sizes());
  ACLNN_CMD(aclnnScaledMaskedSoftmaxBackward, y_grad, y, mask, scale.toDouble(), fixed_triu_mask,
            x_grad);
  return x_grad;
}

CANN_KERNELS(CANN_KERNEL(npu_scaled_masked_softmax),
             CANN_KERNEL(npu_scaled_masked_softmax_backward));

}  // namespace cann_ops_nn
