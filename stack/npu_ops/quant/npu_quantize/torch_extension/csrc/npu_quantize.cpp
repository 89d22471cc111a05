#include "aclnnop/aclnn_ascend_quant_v3.h"
#include "aclnnop/aclnn_quantize.h"
#include "cann_ops_nn/quantized.h"

namespace cann_ops_nn {

namespace {

aclDataType result_dtype(int64_t code, bool div_mode) {
  const auto is = [code](at::ScalarType type) { return code == static_cast<int64_t>(type); };
  if (is(at::kQInt8)) return ACL_INT8;
  if (is(at::kQUInt8)) return ACL_UINT8;
  if (is(div_mode ? at::kQInt32 : at::kQUInt4x2)) return ACL_INT32;
  return acl_dtype(code, "dtype");
}

}  // namespace

Tensor npu_quantize(const Tensor& x, const Tensor& scales, const OptionalTensor& zero_points,
                    int64_t dtype, int64_t axis, bool div_mode) {
  check_rank(x, "self", 1);
  const aclDataType type = result_dtype(dtype, div_mode);
  CANN_CHECK(!Is4BitDtype(type), "dtype is ", dtype,
             ", but the only 4-bit result is torch.quint4x2");
  CANN_CHECK(axis == static_cast<int32_t>(axis), "axis is ", axis, ", which is out of range");
  Shape shape = shape_of(x);
  if (!div_mode && type == ACL_INT32) shape.back() /= 8;
  const Coded y = empty_codes(x, shape, type);
  if (div_mode) {
    ACLNN_CMD(aclnnQuantize, x, scales, zero_points, type, static_cast<int32_t>(axis), y.wrapped());
  } else {
    const auto from_end = static_cast<int32_t>(std::min<int64_t>(axis, -1));
    ACLNN_CMD(aclnnAscendQuantV3, x, scales, zero_points, false, "round", int32_t{type}, from_end,
              y.wrapped());
  }
  return y.tensor;
}

CANN_KERNELS(CANN_KERNEL(npu_quantize));

}  // namespace cann_ops_nn
