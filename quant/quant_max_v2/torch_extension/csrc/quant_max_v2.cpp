#include "aclnnop/aclnn_quant_max_v2.h"
#include "cann_ops_nn/quantized.h"

namespace cann_ops_nn {

std::tuple<Tensor, Tensor, Tensor> quant_max(const Tensor& x, const OptionalTensor& scale,
                                             const OptionalTensor& group_list,
                                             const std::string& round_mode, int64_t dst_type,
                                             double dst_type_max) {
  CANN_CHECK(
      dst_type == ACL_HIFLOAT8 || dst_type == ACL_FLOAT8_E5M2 || dst_type == ACL_FLOAT8_E4M3FN,
      "dst_type is ", dst_type, ", but must be 34 (HiFloat8), 35 (E5M2) or 36 (E4M3FN)");
  const int64_t groups = group_list ? group_list->numel() : 1;
  const Coded y = empty_codes(x, shape_of(x), static_cast<aclDataType>(dst_type));
  Tensor y_scale = empty(x, {scale ? 0 : groups}, at::kFloat), amax = empty(x, {groups});
  const Tensor wanted_y_scale = scale ? Tensor() : y_scale;
  const auto top = static_cast<float>(dst_type_max);
  ACLNN_CMD(aclnnQuantMaxV2, x, scale, group_list, round_mode, dst_type, top, y.wrapped(), amax,
            wanted_y_scale);
  return {y.tensor, y_scale, amax};
}

CANN_KERNELS(CANN_KERNEL(quant_max));

}  // namespace cann_ops_nn
