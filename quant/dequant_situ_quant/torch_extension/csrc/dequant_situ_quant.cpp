#include "aclnnop/aclnn_dequant_situ_quant.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

std::tuple<Tensor, Tensor> dequant_situ_quant(
    const Tensor& x, const OptionalTensor& weight_scale, const OptionalTensor& activation_scale,
    const OptionalTensor& bias, const OptionalTensor& quant_scale,
    const OptionalTensor& quant_offset, const OptionalTensor& group_index, double beta,
    double linear_beta, bool activate_left, const std::string& quant_type) {
  Tensor y = empty(x, halved(x, "x"), at::kChar);
  Tensor y_scale = empty(x, x.sizes().slice(0, x.dim() - 1), at::kFloat);
  if (x.size(0) == 0) return {y, y_scale};
  ACLNN_CMD(aclnnDequantSituQuant, x, weight_scale, activation_scale, bias, quant_scale,
            quant_offset, group_index, beta, linear_beta, activate_left, quant_type, y, y_scale);
  return {y, y_scale};
}

CANN_KERNELS(CANN_KERNEL(dequant_situ_quant));

}  // namespace cann_ops_nn
