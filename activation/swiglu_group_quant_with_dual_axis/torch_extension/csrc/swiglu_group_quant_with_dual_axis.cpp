#include "aclnnop/aclnn_swiglu_group_quant_with_dual_axis.h"
#include "cann_ops_nn/quantized.h"

namespace cann_ops_nn {

std::tuple<Tensor, Tensor, Tensor, Tensor, Tensor> swiglu_group_quant_with_dual_axis(
    const Tensor& x, const OptionalTensor& weight, const OptionalTensor& group_index,
    int64_t dst_type, int64_t quant_mode, double clamp_limit, bool output_origin, double alpha,
    double bias) {
  CANN_CHECK(!x.requires_grad() && !(weight && weight->requires_grad()),
             x.requires_grad() ? "x" : "weight", " requires a gradient, but the operator has none");
  const int64_t code = dst_type >= g_toAclOffset ? dst_type - g_toAclOffset : dst_type;
  CANN_CHECK(code == ACL_FLOAT8_E5M2 || code == ACL_FLOAT8_E4M3FN, "dst_type is ", dst_type,
             ", but must be 291 or 35 (E5M2), or 292 or 36 (E4M3FN)");
  check_rank(x, "x", 2);
  const Shape shape = halved(x, "x");
  const auto dtype = static_cast<aclDataType>(code);
  const Coded y1 = empty_codes(x, shape, dtype), y2 = empty_codes(x, shape, dtype);
  const Coded scale1 = empty_codes(x, mx_scale_shape(shape, 1), ACL_FLOAT8_E8M0);
  const Coded scale2 = empty_codes(x, column_scale_shape(shape, group_index), ACL_FLOAT8_E8M0);
  Tensor origin = empty(x, output_origin ? shape : Shape{0});
  ACLNN_CMD(aclnnSwigluGroupQuantWithDualAxis, x, weight, group_index, code, quant_mode,
            clamp_limit, output_origin, alpha, bias, y1.wrapped(), scale1.wrapped(), y2.wrapped(),
            scale2.wrapped(), origin);
  return {y1.tensor, scale1.tensor, y2.tensor, scale2.tensor, origin};
}

CANN_KERNELS(CANN_KERNEL(swiglu_group_quant_with_dual_axis));

}  // namespace cann_ops_nn
