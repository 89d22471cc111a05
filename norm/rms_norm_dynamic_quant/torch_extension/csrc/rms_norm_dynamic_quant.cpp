#include "aclnnop/aclnn_rms_norm_dynamic_quant.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

std::tuple<Tensor, Tensor> rms_norm_dynamic_quant(const Tensor& x, const Tensor& gamma,
                                                  const OptionalTensor& smooth_scales,
                                                  const OptionalTensor& beta, double epsilon,
                                                  int64_t dst_type) {
  check_rank(x, "x", 2);
  if (dst_type == static_cast<int64_t>(at::kChar) || dst_type == g_toAclOffset + ACL_INT8)
    dst_type = ACL_INT8;
  Tensor y = empty(x, x.sizes(), at::kChar);
  Tensor scale = empty(x, x.sizes().slice(0, x.dim() - 1), at::kFloat);
  ACLNN_CMD(aclnnRmsNormDynamicQuant, x, gamma, smooth_scales, beta, epsilon, dst_type, y, scale);
  return {y, scale};
}

CANN_KERNELS(CANN_KERNEL(rms_norm_dynamic_quant));

}  // namespace cann_ops_nn
