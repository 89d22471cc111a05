#include "cann_ops_nn/transposed_matmul.h"

namespace cann_ops_nn {

Tensor transpose_batch_mat_mul(const Tensor& x1, const Tensor& x2, const OptionalTensor& bias,
                               const OptionalTensor& scale, const std::optional<Ints>& perm_x1,
                               const std::optional<Ints>& perm_x2,
                               const std::optional<Ints>& perm_y, bool enable_hf32,
                               const OptionalInt& batch_split_factor) {
  constexpr int8_t kKeepDtype = 0, kUseHf32 = 3;
  return transposed_product(x1, x2, bias, scale, perm_x1.value_or(Ints{1, 0, 2}), perm_x2, perm_y,
                            enable_hf32 ? kUseHf32 : kKeepDtype, batch_split_factor);
}

CANN_KERNELS(CANN_KERNEL(transpose_batch_mat_mul));

}  // namespace cann_ops_nn
