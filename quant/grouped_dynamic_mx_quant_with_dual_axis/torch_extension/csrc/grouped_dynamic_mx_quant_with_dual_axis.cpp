#include "aclnnop/aclnn_grouped_dynamic_mx_quant_with_dual_axis.h"
#include "cann_ops_nn/quantized.h"

namespace cann_ops_nn {

std::tuple<Tensor, Tensor, Tensor, Tensor> grouped_dynamic_mx_quant_with_dual_axis(
    const Tensor& x, const Tensor& group_index, const std::string& round_mode, int64_t scale_alg,
    int64_t dst_type, double dst_type_max) {
  const Coded scale2 = empty_scale_bytes(x, grouped_scale_shape(x, group_index));
  const Coded scale1 = empty_scale_bytes(x, mx_scale_shape(shape_of(x), 1));
  CANN_CHECK(dst_type == static_cast<int64_t>(at::kFloat8_e4m3fn) ||
                 dst_type == static_cast<int64_t>(at::kFloat8_e5m2),
             "dst_type is ", dst_type, ", but must be a torch FP8 dtype");
  const auto dtype = static_cast<at::ScalarType>(dst_type);
  Tensor y1 = empty(x, x.sizes(), dtype), y2 = empty(x, x.sizes(), dtype);
  ACLNN_CMD(aclnnGroupedDynamicMxQuantWithDualAxis, x, group_index, round_mode, scale_alg,
            int64_t{ConvertToAclDataType(dtype)}, dst_type_max, y1, scale1.wrapped(), y2,
            scale2.wrapped());
  return {y1, scale1.tensor, y2, scale2.tensor};
}

CANN_KERNELS(CANN_KERNEL(grouped_dynamic_mx_quant_with_dual_axis));

}  // namespace cann_ops_nn
