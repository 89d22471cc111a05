#include "aclnnop/aclnn_rotate_quant_v2.h"
#include "cann_ops_nn/quantized.h"

namespace cann_ops_nn {
namespace {

// int4 is held eight to an int32.
aclDataType element_type(int64_t dst_dtype) {
  if (dst_dtype == static_cast<int64_t>(at::kQUInt4x2)) return ACL_INT32;
  const aclDataType dtype = acl_dtype(dst_dtype, "dst_dtype");
  CANN_CHECK(dtype == ACL_INT8 || dtype == ACL_FLOAT8_E5M2 || dtype == ACL_FLOAT8_E4M3FN ||
                 dtype == ACL_FLOAT4_E2M1,
             "dst_dtype is ", dst_dtype, ", but must be int8, quint4x2, an FP8 type or E2M1");
  return dtype;
}

}  // namespace

std::tuple<Tensor, Tensor> rotate_quant(
    const Tensor& x, const Tensor& rotation, const OptionalTensor& alpha,
    std::optional<int64_t> dst_dtype, std::optional<int64_t> axis,
    const std::optional<std::string>& round_mode, std::optional<int64_t> scale_alg,
    std::optional<double> dst_type_max, std::optional<bool> transpose_y,
    const OptionalTensor& group_list, int64_t group_list_type) {
  check_rank(x, "x", 1);
  const aclDataType dtype = element_type(dst_dtype.value_or(static_cast<int64_t>(at::kChar)));
  Shape shape = shape_of(x);
  const Coded scale = dtype == ACL_INT8 || dtype == ACL_INT32
                          ? empty_codes(x, {x.size(0)}, ACL_FLOAT)
                          : empty_codes(x, mx_scale_shape(shape, x.dim() - 1), ACL_FLOAT8_E8M0);
  if (dtype == ACL_INT32) shape.back() /= 8;
  const Coded y = empty_codes(x, shape, dtype);
  ACLNN_CMD(aclnnRotateQuantV2, x, rotation, alpha, group_list, group_list_type, axis.value_or(-1),
            round_mode, scale_alg.value_or(0), dst_type_max.value_or(0.0),
            transpose_y.value_or(false), y.wrapped(), scale.wrapped());
  return {y.tensor, scale.tensor};
}

CANN_KERNELS(CANN_KERNEL(rotate_quant));

}  // namespace cann_ops_nn
