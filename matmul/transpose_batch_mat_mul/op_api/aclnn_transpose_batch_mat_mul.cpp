#include "aclnn_transpose_batch_mat_mul.h"

#include "kernels/batched_matmul.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

constexpr int64_t kMostBeforeA5 = 65535;

aclnnStatus plan_product(bool takes_nz, const aclTensor* x1, const aclTensor* x2,
                         const aclTensor* bias, const aclTensor* scale, const aclIntArray* permX1,
                         const aclIntArray* permX2, const aclIntArray* permY, int8_t cubeMathType,
                         int32_t batchSplitFactor, aclTensor* out, uint64_t* workspaceSize,
                         aclOpExecutor** executor) {
  return plan_operator("transpose_batch_mat_mul", workspaceSize, executor, [&](Plan& plan) {
    const Tensor first = input(x1, "x1");
    const Tensor right = read_tensor(x2, "x2", takes_nz ? kAnyFormat : kPlain);
    const Tensor y = output(out, "out");
    const Tensor scales = optional_input(scale, "scale");
    require(bias == nullptr, kInvalid, "bias is reserved, and must be None");
    const bool batch_is_first = is_other_permutation(permX1, "perm_x1", {1, 0, 2}, {0, 1, 2});
    const bool transposes_x2 = is_other_permutation(permX2, "perm_x2", {0, 1, 2}, {0, 2, 1});
    is_other_permutation(permY, "perm_y", {1, 0, 2});
    first.require_dtype(scales     ? DataTypes{ACL_FLOAT16}
                        : takes_nz ? k16BitFloatTypes
                                   : kFloatTypes);
    right.require_dtype_of(first);
    scales.require_dtype({ACL_INT64, ACL_UINT64});
    y.require_dtype({scales ? ACL_INT8 : first.dtype});
    for (const Tensor* operand : {&first, &right}) {
      operand->require_rank(3, 3);
      operand->require_not_empty();
    }

    const Tensor left = batch_is_first ? first : first.transposed(0, 1);
    const int64_t batch = left.shape[0];
    const int64_t rows = left.shape[1];
    const int64_t depth = left.shape[2];
    const int64_t columns = right.shape[transposes_x2 ? 1 : 2];
    const int64_t factor = batchSplitFactor;
    right.require_shape(transposes_x2 ? Shape{batch, columns, depth}
                                      : Shape{batch, depth, columns});
    require(factor >= 1 && batch % factor == 0, kInvalid, "batch_split_factor is ", factor,
            ", but it must divide the batch, ", batch);
    require(factor == 1 || !scales, kInvalid, "batch_split_factor must be 1 with a scale");
    scales.require_shape({batch * columns});
    y.require_shape(scales       ? Shape{rows, 1, batch * columns}
                    : factor > 1 ? Shape{factor, rows, batch / factor * columns}
                                 : Shape{rows, batch, columns});
    if (batch > kMostBeforeA5 || columns * (scales ? batch : 1) > kMostBeforeA5)
      require_a5("B or N above 65535 (with a scale, B * N)");
    if ((scales || factor > 1) &&
        (transposes_x2 || (!batch_is_first && batch * depth > kMostBeforeA5)))
      require_a5("scale or batch_split_factor with a permuted x2, or with B * K above 65535");

    // In every case, the result is [F, M, B / F, N] in memory.
    const Tensor parts = scales       ? y.transposed(0, 1).split(-1, batch)
                         : factor > 1 ? y.split(-1, batch / factor)
                                      : y.split(0, 1);
    BatchedProduct product(left.split(0, factor), right.split(0, factor), false, transposes_x2,
                           parts.transposed(1, 2));
    product.whole.precision = precision_of(cubeMathType, left);
    if (scales) product.whole.column_scale = scales.split(0, batch);
    plan.launch([product] { product.run(); });
  });
}

}  // namespace

aclnnStatus aclnnTransposeBatchMatMulGetWorkspaceSize(
    const aclTensor* x1, const aclTensor* x2, const aclTensor* bias, const aclTensor* scale,
    const aclIntArray* permX1, const aclIntArray* permX2, const aclIntArray* permY,
    int8_t cubeMathType, int32_t batchSplitFactor, aclTensor* out, uint64_t* workspaceSize,
    aclOpExecutor** executor) {
  return plan_product(false, x1, x2, bias, scale, permX1, permX2, permY, cubeMathType,
                      batchSplitFactor, out, workspaceSize, executor);
}

aclnnStatus aclnnTransposeBatchMatMulWeightNzGetWorkspaceSize(
    const aclTensor* x1, const aclTensor* x2, const aclTensor* bias, const aclTensor* scale,
    const aclIntArray* permX1, const aclIntArray* permX2, const aclIntArray* permY,
    int8_t cubeMathType, int32_t batchSplitFactor, aclTensor* out, uint64_t* workspaceSize,
    aclOpExecutor** executor) {
  return plan_product(true, x1, x2, bias, scale, permX1, permX2, permY, cubeMathType,
                      batchSplitFactor, out, workspaceSize, executor);
}

CANN_DEFINE_LAUNCH(aclnnTransposeBatchMatMul);
CANN_DEFINE_LAUNCH(aclnnTransposeBatchMatMulWeightNz);
