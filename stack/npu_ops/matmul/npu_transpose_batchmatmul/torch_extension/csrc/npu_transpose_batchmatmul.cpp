#include "cann_ops_nn/cube_math_type.h"
#include "cann_ops_nn/transposed_matmul.h"

namespace cann_ops_nn {

Tensor npu_transpose_batchmatmul(const Tensor& input, const Tensor& weight,
                                 const OptionalTensor& bias, const OptionalTensor& scale,
                                 const std::optional<Ints>& perm_x1,
                                 const std::optional<Ints>& perm_x2,
                                 const std::optional<Ints>& perm_y,
                                 const OptionalInt& batch_split_factor) {
  return transposed_product(input, weight, bias, scale, perm_x1.value_or(Ints{0, 1, 2}), perm_x2,
                            perm_y, cube_math_type(), batch_split_factor);
}

CANN_KERNELS(CANN_KERNEL(npu_transpose_batchmatmul));

}  // namespace cann_ops_nn
