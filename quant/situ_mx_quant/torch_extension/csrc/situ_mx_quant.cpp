#include "aclnnop/aclnn_situ_mx_quant.h"
#include "cann_ops_nn/quantized.h"

namespace cann_ops_nn {

std::tuple<Tensor, Tensor> situ_mx_quant(const Tensor& x, double beta, double linear_beta,
                                         bool activate_left, int64_t dst_type,
                                         const std::string& round_mode) {
  const Shape shape = halved(x, "x");
  CANN_CHECK(dst_type == ACL_FLOAT8_E4M3FN || dst_type == ACL_FLOAT8_E5M2, "dst_type is ", dst_type,
             ", but must be 36 (E4M3FN) or 35 (E5M2)");
  const Coded y = empty_codes(x, shape, static_cast<aclDataType>(dst_type));
  const Coded y_scale = empty_codes(x, mx_scale_shape(shape, x.dim() - 1), ACL_FLOAT8_E8M0);
  ACLNN_CMD(aclnnSituMxQuant, x, beta, linear_beta, activate_left, int64_t{-1}, dst_type,
            round_mode, y.wrapped(), y_scale.wrapped());
  return {y.tensor, y_scale.tensor};
}

CANN_KERNELS(CANN_KERNEL(situ_mx_quant));

}  // namespace cann_ops_nn
