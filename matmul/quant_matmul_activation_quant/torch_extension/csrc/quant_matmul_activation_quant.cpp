#include "aclnnop/aclnn_quant_matmul_activation_quant_weight_nz.h"
#include "cann_ops_nn/matmul.h"

namespace cann_ops_nn {

std::tuple<Tensor, Tensor> quant_matmul_activation_quant(
    const Tensor& x1, const Tensor& x2, const Tensor& x2_scale, const OptionalTensor& x1_scale,
    const OptionalTensor& bias, const OptionalInt& output_dtype, const OptionalInt& x1_dtype,
    const OptionalInt& x2_dtype, const OptionalInt& x1scale_dtype, const OptionalInt& x2scale_dtype,
    const std::optional<Ints>& group_sizes, const std::string& activation_type,
    const std::string& quant_mode, const std::string& round_mode, const OptionalInt& scale_alg,
    double dst_type_max) {
  CANN_CHECK(x1_scale, "x1_scale is None, but it is required");
  const TensorWrapper left = read_as(x1, x1_dtype, "x1_dtype"),
                      right = read_as(x2, x2_dtype, "x2_dtype");
  Shape shape = product_shape(left, right);
  Tensor y = empty(
      x1, shape,
      output_dtype ? torch_dtype(acl_dtype(*output_dtype, "output_dtype")) : x1.scalar_type());
  shape.back() = (shape.back() + 63) / 64;
  shape.push_back(2);
  Tensor y_scale = empty(x1, shape, torch_dtype(ACL_FLOAT8_E8M0));
  ACLNN_CMD(aclnnQuantMatmulActivationQuantWeightNz, left, right,
            read_as(*x1_scale, x1scale_dtype, "x1scale_dtype"),
            read_as(x2_scale, x2scale_dtype, "x2scale_dtype"), bias, false, false,
            packed_group_sizes(group_sizes), activation_type, quant_mode, round_mode,
            scale_alg.value_or(0), dst_type_max, y, (TensorWrapper{y_scale, ACL_FLOAT8_E8M0}));
  return {y, y_scale};
}

CANN_KERNELS(CANN_KERNEL(quant_matmul_activation_quant));

}  // namespace cann_ops_nn
