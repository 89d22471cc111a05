#include "aclnnop/aclnn_swiglu_backward_group_quant_with_dual_axis.h"
#include "cann_ops_nn/quantized.h"

namespace cann_ops_nn {

Tensors swiglu_backward_group_quant_with_dual_axis(const Tensor& grad_y, const Tensor& x,
                                                   const OptionalTensor& weight,
                                                   const OptionalTensor& y_origin,
                                                   const OptionalTensor& group_index,
                                                   double clamp_limit, double alpha, double bias,
                                                   int64_t quant_mode, int64_t dst_type) {
  CANN_CHECK(dst_type == ACL_FLOAT8_E5M2 || dst_type == ACL_FLOAT8_E4M3FN, "dst_type is ", dst_type,
             ", but must be 35 (E5M2) or 36 (E4M3FN)");
  check_rank(x, "x", 2);
  const Shape shape = shape_of(x);
  const auto dtype = static_cast<aclDataType>(dst_type);
  const Coded y1 = empty_codes(x, shape, dtype), y2 = empty_codes(x, shape, dtype);
  const Coded scale1 = empty_codes(x, mx_scale_shape(shape, 1), ACL_FLOAT8_E8M0);
  const Coded scale2 = empty_codes(x, column_scale_shape(shape, group_index), ACL_FLOAT8_E8M0);
  Tensor grad_weight = weight ? empty(*weight, weight->sizes()) : Tensor();
  ACLNN_CMD(aclnnSwigluBackwardGroupQuantWithDualAxis, grad_y, x, weight, y_origin, group_index,
            clamp_limit, alpha, bias, quant_mode, dst_type, y1.wrapped(), scale1.wrapped(),
            y2.wrapped(), scale2.wrapped(), grad_weight);
  Tensors results{y1.tensor, scale1.tensor, y2.tensor, scale2.tensor};
  if (weight) results.push_back(grad_weight);
  return results;
}

CANN_KERNELS(CANN_KERNEL(swiglu_backward_group_quant_with_dual_axis));

}  // namespace cann_ops_nn
