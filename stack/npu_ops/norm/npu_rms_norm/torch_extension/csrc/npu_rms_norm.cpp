#include "aclnnop/aclnn_gemma_rms_norm.h"
#include "aclnnop/aclnn_rms_norm.h"
#include "aclnnop/aclnn_rms_norm_grad.h"
#include "cann_ops_nn/rms_norm.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

std::tuple<Tensor, Tensor> npu_rms_norm(const Tensor& x, const Tensor& gamma, double epsilon) {
  Tensor y = empty(x, x.sizes()), rstd = empty_rstd(x, gamma);
  ACLNN_CMD(aclnnRmsNorm, x, gamma, epsilon, y, rstd);
  return {y, rstd};
}

std::tuple<Tensor, Tensor> npu_rms_norm_backward(const Tensor& dy, const Tensor& x,
                                                 const Tensor& gamma, const Tensor& rstd) {
  Tensor dx = empty(x, x.sizes()), dgamma = empty(x, gamma.sizes(), at::kFloat);
  ACLNN_CMD(aclnnRmsNormGrad, dy, x, rstd, gamma, dx, dgamma);
  return {dx, dgamma};
}

std::tuple<Tensor, Tensor> npu_gemma_rms_norm(const Tensor& x, const Tensor& gamma,
                                              double epsilon) {
  Tensor y = empty(x, x.sizes()), rstd = empty_rstd(x, gamma);
  ACLNN_CMD(aclnnGemmaRmsNorm, x, gamma, epsilon, y, rstd);
  return {y, rstd};
}

CANN_KERNELS(CANN_KERNEL(npu_rms_norm), CANN_KERNEL(npu_rms_norm_backward),
             CANN_KERNEL(npu_gemma_rms_norm));

}  // namespace cann_ops_nn
