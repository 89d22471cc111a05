#include "aclnnop/aclnn_quant_matmul_v5.h"
#include "cann_ops_nn/matmul.h"

namespace cann_ops_nn {

Tensor npu_quant_matmul(const Tensor& x1, const Tensor& x2, const Tensor& scale,
                        const OptionalTensor& offset, const OptionalTensor& pertoken_scale,
                        const OptionalTensor& bias, const OptionalInt& output_dtype,
                        const OptionalInt& x1_dtype, const OptionalInt& x2_dtype,
                        const OptionalInt& pertoken_scale_dtype, const OptionalInt& scale_dtype,
                        const std::optional<Ints>& group_sizes, const OptionalTensor& y_scale) {
  const TensorWrapper left = read_as(x1, x1_dtype, "x1_dtype"),
                      right = read_as(x2, x2_dtype, "x2_dtype");
  const Tensor absent, token_scale = pertoken_scale.value_or(absent);
  Tensor y =
      empty(x1, product_shape(left, right),
            output_dtype ? torch_dtype(acl_dtype(*output_dtype, "output_dtype")) : at::kChar);
  const bool is_int8_by_int4 =
      left.dtype == ACL_INT8 && (right.dtype == ACL_INT32 || right.dtype == ACL_INT4);
  const OptionalTensor x2_offset = is_int8_by_int4 ? std::nullopt : offset;
  const OptionalTensor y_offset = is_int8_by_int4 ? offset : std::nullopt;
  ACLNN_CMD(aclnnQuantMatmulV5, left, right,
            read_as(token_scale, pertoken_scale_dtype, "pertoken_scale_dtype"),
            read_as(scale, scale_dtype, "scale_dtype"), y_scale, absent, x2_offset, y_offset, bias,
            false, false, packed_group_sizes(group_sizes), y);
  return y;
}

CANN_KERNELS(CANN_KERNEL(npu_quant_matmul));

}  // namespace cann_ops_nn
