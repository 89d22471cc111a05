#include "aclnnop/aclnn_add_rms_norm_dynamic_mx_quant.h"
#include "cann_ops_nn/quantized.h"

namespace cann_ops_nn {

std::tuple<Tensor, Tensor, Tensor, Tensor> add_rms_norm_dynamic_quant(
    const Tensor& x1, const Tensor& x2, const Tensor& gamma, const OptionalTensor& beta,
    const OptionalTensor& x3, double epsilon, int64_t scale_alg, const std::string& round_mode,
    int64_t dst_type, bool output_rstd) {
  check_rank(x1, "x1", 1);
  const bool fp4 = dst_type == ACL_FLOAT4_E2M1 || dst_type == ACL_FLOAT4_E1M2;
  CANN_CHECK(fp4 || dst_type == ACL_FLOAT8_E5M2 || dst_type == ACL_FLOAT8_E4M3FN, "dst_type is ",
             dst_type, ", but must be 35 (E5M2), 36 (E4M3FN), 40 (E2M1) or 41 (E1M2)");
  if (fp4) halved(x1, "x1");
  Shape shape = shape_of(x1);
  const Coded y = empty_codes(x1, shape, static_cast<aclDataType>(dst_type));
  const Coded mxscale = empty_codes(x1, mx_scale_shape(shape, x1.dim() - 1), ACL_FLOAT8_E8M0);
  Tensor x = empty(x1, shape);
  shape.back() = 1;
  Tensor rstd = empty(x1, shape, at::kFloat);
  ACLNN_CMD(aclnnAddRmsNormDynamicMxQuantV2, x1, x2, gamma, beta, x3, epsilon, scale_alg,
            round_mode, dst_type, output_rstd, y.wrapped(), x, mxscale.wrapped(), rstd);
  return {y.tensor, x, mxscale.tensor, rstd};
}

CANN_KERNELS(CANN_KERNEL(add_rms_norm_dynamic_quant));

}  // namespace cann_ops_nn
