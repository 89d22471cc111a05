#include "aclnnop/aclnn_gemm_syrk.h"
#include "cann_ops_nn/matmul.h"

namespace cann_ops_nn {

Tensor gemm_syrk(const Tensor& a, const Tensor& c, const OptionalScalar& alpha,
                 const OptionalScalar& beta, bool transpose_x, const std::string& fill_mode) {
  ACLNN_CMD(aclnnGemmSyrk, a, c, alpha, beta, transpose_x, fill_mode);
  return c;
}

CANN_KERNELS(CANN_KERNEL(gemm_syrk));

}  // namespace cann_ops_nn
