#include "aclnnop/aclnn_geglu.h"
#include "aclnnop/aclnn_geglu_backward.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

std::tuple<Tensor, Tensor> npu_geglu(const Tensor& x, int64_t dim, int64_t approximate,
                                     bool activate_left) {
  const Shape shape = halved(x, "self", dim);
  Tensor y = empty(x, shape), gelu = empty(x, shape);
  ACLNN_CMD(aclnnGeGluV3, x, dim, approximate, activate_left, y, gelu);
  return {y, gelu};
}

Tensor npu_geglu_grad(const Tensor& grad_output, const Tensor& x, const Tensor& gelu, int64_t dim,
                      int64_t approximate, bool activate_left) {
  Tensor grad_x = empty(x, x.sizes());
  ACLNN_CMD(aclnnGeGluV3Backward, grad_output, x, gelu, dim, approximate, activate_left, grad_x);
  return grad_x;
}

CANN_KERNELS(CANN_KERNEL(npu_geglu), CANN_KERNEL(npu_geglu_grad));

}  // namespace cann_ops_nn
