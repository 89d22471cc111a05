#include "aclnnop/aclnn_situ_glu_grad.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

Tensor situ_glu_grad(const Tensor& grad_y, const Tensor& x, int64_t dim, double beta,
                     double linear_beta, bool activate_left) {
  Tensor grad_x = empty(x, x.sizes());
  ACLNN_CMD(aclnnSituGluGrad, grad_y, x, dim, beta, linear_beta, activate_left, grad_x);
  return grad_x;
}

CANN_KERNELS(CANN_KERNEL(situ_glu_grad));

}  // namespace cann_ops_nn
