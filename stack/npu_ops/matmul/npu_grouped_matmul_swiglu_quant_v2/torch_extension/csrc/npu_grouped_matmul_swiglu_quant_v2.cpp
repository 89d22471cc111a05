#include "aclnnop/aclnn_grouped_matmul_swiglu_quant_v2.h"
#include "cann_ops_nn/matmul.h"

namespace cann_ops_nn {

std::tuple<Tensor, Tensor> npu_grouped_matmul_swiglu_quant_v2(
    const Tensor& x, const Tensors& weight, const Tensors& weight_scale, const Tensor& x_scale,
    const Tensor& group_list, const OptionalTensor& smooth_scale,
    const std::optional<Tensors>& weight_assist_matrix, const OptionalTensor& bias,
    const OptionalInt& dequant_mode, const OptionalInt& dequant_dtype,
    const OptionalInt& quant_mode, const OptionalInt& quant_dtype,
    const OptionalInt& group_list_type, const std::optional<Ints>& tuning_config,
    const OptionalInt& x_dtype, const OptionalInt& weight_dtype,
    const OptionalInt& weight_scale_dtype, const OptionalInt& x_scale_dtype) {
  CANN_CHECK(weight.size() == 1 && weight_scale.size() == 1,
             "weight and weight_scale must each hold one tensor");
  check_rank(x, "x", 2);
  check_rank(weight[0], "weight", 3);
  const TensorWrapper left = read_as(x, x_dtype, "x_dtype");
  const TensorWrapper right = read_as(weight[0], weight_dtype, "weight_dtype");
  const TensorWrapper left_scale = read_as(x_scale, x_scale_dtype, "x_scale_dtype");
  const TensorListWrapper weights{weight, right.dtype};
  const TensorListWrapper weight_scales{
      weight_scale, read_as(weight_scale[0], weight_scale_dtype, "weight_scale_dtype").dtype};
  const aclDataType dtype = quant_dtype ? acl_dtype(*quant_dtype, "quant_dtype") : ACL_INT8;
  const int64_t rows = logical_size(left, -2);
  const int64_t width = logical_size(right, -1) / 2;
  const bool is_mx = quant_mode == 2;
  Tensor y = empty(x, {rows, Is4BitDtype(dtype) ? width / FP4_IN_INT8 : width}, torch_dtype(dtype));
  Tensor y_scale =
      is_mx ? empty(x, {rows, width / 64, 2}, at::kByte) : empty(x, {rows}, at::kFloat);
  const TensorWrapper codes{y, dtype};
  const TensorWrapper scales{y_scale, is_mx ? ACL_FLOAT8_E8M0 : ACL_FLOAT};
  ACLNN_CMD(aclnnGroupedMatmulSwigluQuantV2, left, weights, weight_scales, weight_assist_matrix,
            bias, left_scale, smooth_scale, group_list, dequant_mode.value_or(0),
            dequant_dtype.value_or(0), quant_mode.value_or(0), group_list_type.value_or(0),
            tuning_config, codes, scales);
  return {y, y_scale};
}

CANN_KERNELS(CANN_KERNEL(npu_grouped_matmul_swiglu_quant_v2));

}  // namespace cann_ops_nn
