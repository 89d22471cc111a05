#include "aclnnop/aclnn_clipped_swiglu_grad.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

Tensor clipped_swiglu_grad(const Tensor& grad_y, const Tensor& x, const OptionalTensor& group_index,
                           int64_t dim, double alpha, double limit, double bias, bool interleaved,
                           int64_t clamp_mode) {
  CANN_CHECK(clamp_mode == 0, "clamp_mode is ", clamp_mode, ", but only mode 0 has a gradient");
  Tensor grad_x = empty(x, x.sizes());
  ACLNN_CMD(aclnnClippedSwigluGrad, grad_y, x, group_index, dim, alpha, limit, bias, interleaved,
            grad_x);
  return grad_x;
}

CANN_KERNELS(CANN_KERNEL(clipped_swiglu_grad));

}  // namespace cann_ops_nn
