#include "aclnnop/aclnn_situ_glu.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

Tensor situ_glu(const Tensor& x, int64_t dim, double beta, double linear_beta, bool activate_left) {
  Tensor y = empty(x, halved(x, "x", dim));
  ACLNN_CMD(aclnnSituGlu, x, dim, beta, linear_beta, activate_left, y);
  return y;
}

CANN_KERNELS(CANN_KERNEL(situ_glu));

}  // namespace cann_ops_nn
