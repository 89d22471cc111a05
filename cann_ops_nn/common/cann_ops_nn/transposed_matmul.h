// What the wrappers of aclnnTransposeBatchMatMul share.
#pragma once

#include "aclnnop/aclnn_transpose_batch_mat_mul.h"
#include "cann_ops_nn/matmul.h"

namespace cann_ops_nn {

inline Tensor transposed_product(const Tensor& x1, const Tensor& x2, const OptionalTensor& bias,
                                 const OptionalTensor& scale, const Ints& perm_x1,
                                 const std::optional<Ints>& given_perm_x2,
                                 const std::optional<Ints>& given_perm_y, int8_t math_type,
                                 const OptionalInt& batch_split_factor) {
  check_rank(x1, "x1", 3);
  check_rank(x2, "x2", 3);
  const Ints perm_x2 = given_perm_x2.value_or(Ints{0, 1, 2});
  const Ints perm_y = given_perm_y.value_or(Ints{1, 0, 2});
  const int32_t factor = as_int32(batch_split_factor.value_or(1), "batch_split_factor");
  const int64_t rows = x1.size(perm_x1 == Ints{0, 1, 2} ? 1 : 0);
  const int64_t batch = x2.size(0);
  const int64_t columns = x2.size(perm_x2 == Ints{0, 2, 1} ? 1 : 2);
  Tensor y = scale        ? empty(x1, {rows, 1, batch * columns}, at::kChar)
             : factor > 1 ? empty(x1, {factor, rows, batch / factor * columns})
                          : empty(x1, {rows, batch, columns});
  if (is_fractal_nz(x2)) {
    ACLNN_CMD(aclnnTransposeBatchMatMulWeightNz, x1, x2, bias, scale, perm_x1, perm_x2, perm_y,
              math_type, factor, y);
  } else {
    ACLNN_CMD(aclnnTransposeBatchMatMul, x1, x2, bias, scale, perm_x1, perm_x2, perm_y, math_type,
              factor, y);
  }
  return y;
}

}  // namespace cann_ops_nn
