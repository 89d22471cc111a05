#include "aclnnop/aclnn_transpose_quant_batch_mat_mul.h"
#include "cann_ops_nn/matmul.h"

namespace cann_ops_nn {

Tensor transpose_quant_batch_mat_mul(
    const Tensor& x1, const Tensor& x2, int64_t dtype, const OptionalTensor& bias,
    const OptionalTensor& x1_scale, const OptionalTensor& x2_scale,
    const std::optional<Ints>& group_sizes, const std::optional<Ints>& perm_x1,
    const std::optional<Ints>& perm_x2, const std::optional<Ints>& perm_y,
    const OptionalInt& batch_split_factor, const OptionalInt& x1_dtype, const OptionalInt& x2_dtype,
    const OptionalInt& x1_scale_dtype, const OptionalInt& x2_scale_dtype) {
  check_rank(x1, "x1", 3);
  check_rank(x2, "x2", 3);
  CANN_CHECK(dtype == ACL_FLOAT16 || dtype == ACL_BF16 || dtype == ACL_HIFLOAT8, "dtype is ", dtype,
             ", but it must be 1 (float16), 27 (bfloat16) or 34 (HiFloat8)");
  const auto result_type = static_cast<aclDataType>(dtype);
  const Tensor first_scale = x1_scale.value_or(Tensor());
  const Tensor second_scale = x2_scale.value_or(Tensor());
  const TensorWrapper left = read_as(x1, x1_dtype, "x1_dtype");
  const TensorWrapper right = read_as(x2, x2_dtype, "x2_dtype");
  const TensorWrapper left_scale = read_as(first_scale, x1_scale_dtype, "x1_scale_dtype");
  const TensorWrapper right_scale = read_as(second_scale, x2_scale_dtype, "x2_scale_dtype");
  const Ints left_order = perm_x1.value_or(Ints{1, 0, 2});
  const Ints right_order = perm_x2.value_or(Ints{0, 1, 2});
  const Ints result_order = perm_y.value_or(Ints{1, 0, 2});
  const int64_t groups = packed_group_sizes(group_sizes);
  const int32_t factor = as_int32(batch_split_factor.value_or(1), "batch_split_factor");
  const int64_t columns = logical_size(right, right_order == Ints{0, 2, 1} ? -2 : -1);
  Tensor y = empty(x1, {x1.size(0), x1.size(1), columns}, torch_dtype(result_type));
  const TensorWrapper out{y, result_type};
  if (is_fractal_nz(x2)) {
    ACLNN_CMD(aclnnTransposeQuantBatchMatMulWeightNz, left, right, bias, left_scale, right_scale,
              result_type, groups, left_order, right_order, result_order, factor, out);
  } else {
    ACLNN_CMD(aclnnTransposeQuantBatchMatMul, left, right, bias, left_scale, right_scale,
              result_type, groups, left_order, right_order, result_order, factor, out);
  }
  return y;
}

CANN_KERNELS(CANN_KERNEL(transpose_quant_batch_mat_mul));

}  // namespace cann_ops_nn
