#include "aclnn_transpose_quant_batch_mat_mul.h"

#include "kernels/batched_matmul.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

// The tensors as they were given: x1 is [M, B, K], and out is [M, B, N].
struct Arguments {
  Tensor x1, x2, x1_scale, x2_scale, out;
  bool transposes_x2;
};

void set_mx(BatchedProduct& product, const Arguments& given, GroupSizes groups) {
  given.x1.require_dtype({ACL_FLOAT8_E4M3FN, ACL_FLOAT4_E2M1});
  given.x2.require_dtype_of(given.x1);
  given.x1.require_that(product.depth() % 64 == 0, kInvalid, "for MX, 64 must divide its K");
  require(groups.k != 0, kInvalid, "MX needs group_sizes, as [1, 1, 32]");
  groups.require_to_be(1, 1, kMxBlock);
  given.x1_scale.require_shape(given.x1.shape.before(2) + Shape{product.depth() / 64, 2});
  product.set_mx_scales(given.x1_scale.transposed(0, 1), given.x2_scale);
}

void set_fp8(BatchedProduct& product, const Arguments& given) {
  for (const Tensor* x : {&given.x1, &given.x2})
    x->require_dtype({ACL_FLOAT8_E4M3FN, ACL_FLOAT8_E5M2});
  require(!given.transposes_x2, kInvalid, "FP8 with float32 scales needs perm_x2 [0, 1, 2]");
  given.x2.require_that(product.depth() == 512 && product.columns() == 128, kInvalid,
                        "FP8 with float32 scales needs K = 512 and N = 128");
  given.x1_scale.require_shape({product.rows()});
  given.x2_scale.require_shape({product.columns()});
  product.whole.row_scale = given.x1_scale;
  product.whole.column_scale = given.x2_scale;
}

void set_hifloat8(BatchedProduct& product, const Arguments& given) {
  require(!given.x1_scale, kInvalid, "HiFloat8 takes no x1_scale");
  given.x2_scale.require_dtype({ACL_INT64, ACL_UINT64});
  given.x2_scale.require_shape({product.columns()});
  product.whole.column_scale = given.x2_scale;
}

void set_int8(BatchedProduct& product, const Arguments& given) {
  given.x2.require_dtype_of(given.x1);
  given.out.require_dtype({ACL_BF16});
  require(!given.transposes_x2, kInvalid, "int8 needs perm_x2 [0, 1, 2]");
  given.x2.require_that(product.depth() % 32 == 0 && product.columns() % 16 == 0, kInvalid,
                        "for int8, 32 must divide its K and 16 its N");
  given.x1_scale.require_shape(given.out.shape.before(2));
  given.x2_scale.require_shape(given.out.shape.from(1));
  product.whole.row_scale = given.x1_scale.transposed(0, 1);
  product.whole.column_scale = given.x2_scale;
}

void set_scales(BatchedProduct& product, const Arguments& given, int64_t group_size) {
  const bool is_hifloat8 = given.x1.dtype == ACL_HIFLOAT8;
  given.out.require_dtype(is_hifloat8 ? DataTypes{ACL_FLOAT16, ACL_BF16, ACL_HIFLOAT8}
                                      : k16BitFloatTypes);
  require(is_hifloat8 || given.x1_scale, kNullArgument, "x1_scale is null, but it is required");
  if (!is_hifloat8 && given.x2_scale.element_size() == 1)
    return set_mx(product, given, GroupSizes(group_size));
  require(group_size == 0, kInvalid, "group_sizes is only for MX");
  if (is_hifloat8) return set_hifloat8(product, given);
  given.x1_scale.require_dtype({ACL_FLOAT});
  given.x2_scale.require_dtype({ACL_FLOAT});
  given.x1.dtype == ACL_INT8 ? set_int8(product, given) : set_fp8(product, given);
}

aclnnStatus plan_product(bool takes_nz, const aclTensor* x1, const aclTensor* x2,
                         const aclTensor* bias, const aclTensor* x1Scale, const aclTensor* x2Scale,
                         int32_t dtype, int64_t groupSize, const aclIntArray* permX1,
                         const aclIntArray* permX2, const aclIntArray* permY,
                         int32_t batchSplitFactor, aclTensor* out, uint64_t* workspaceSize,
                         aclOpExecutor** executor) {
  return plan_operator("transpose_quant_batch_mat_mul", workspaceSize, executor, [&](Plan& plan) {
    const Arguments given{input(x1, "x1"),
                          read_tensor(x2, "x2", takes_nz ? kAnyFormat : kPlain),
                          optional_input(x1Scale, "x1_scale"),
                          input(x2Scale, "x2_scale"),
                          output(out, "the result (dtype)"),
                          is_other_permutation(permX2, "perm_x2", {0, 1, 2}, {0, 2, 1})};
    is_other_permutation(permX1, "perm_x1", {1, 0, 2});
    is_other_permutation(permY, "perm_y", {1, 0, 2});
    require(bias == nullptr, kInvalid, "bias is reserved, and must be None");
    require(batchSplitFactor == 1, kInvalid, "batch_split_factor is ", batchSplitFactor,
            ", but it must be 1");
    require(dtype == given.out.dtype, kInvalid, "dtype is ", TypeName{dtype}, ", but out is ",
            TypeName{given.out.dtype});
    require_quantized_pair(given.x1, given.x2);
    for (const Tensor* tensor : {&given.x1, &given.x2, &given.out}) {
      tensor->require_rank(3, 3);
      tensor->require_not_empty();
    }
    given.x2.require_that(given.x2.shape[0] == given.x1.shape[1], kInvalid,
                          "its batch must be that of x1, ", given.x1.shape[1]);
    given.out.require_shape(given.x1.shape.with(2, given.x2.shape[given.transposes_x2 ? 1 : 2]));
    BatchedProduct product(given.x1.transposed(0, 1), given.x2, false, given.transposes_x2,
                           given.out.transposed(0, 1));
    set_scales(product, given, groupSize);
    plan.launch([product] { product.run(); });
  });
}

}  // namespace

aclnnStatus aclnnTransposeQuantBatchMatMulGetWorkspaceSize(
    const aclTensor* x1, const aclTensor* x2, const aclTensor* bias, const aclTensor* x1Scale,
    const aclTensor* x2Scale, int32_t dtype, int64_t groupSize, const aclIntArray* permX1,
    const aclIntArray* permX2, const aclIntArray* permY, int32_t batchSplitFactor, aclTensor* out,
    uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_product(false, x1, x2, bias, x1Scale, x2Scale, dtype, groupSize, permX1, permX2,
                      permY, batchSplitFactor, out, workspaceSize, executor);
}

aclnnStatus aclnnTransposeQuantBatchMatMulWeightNzGetWorkspaceSize(
    const aclTensor* x1, const aclTensor* x2, const aclTensor* bias, const aclTensor* x1Scale,
    const aclTensor* x2Scale, int32_t dtype, int64_t groupSize, const aclIntArray* permX1,
    const aclIntArray* permX2, const aclIntArray* permY, int32_t batchSplitFactor, aclTensor* out,
    uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_product(true, x1, x2, bias, x1Scale, x2Scale, dtype, groupSize, permX1, permX2, permY,
                      batchSplitFactor, out, workspaceSize, executor);
}

CANN_DEFINE_LAUNCH(aclnnTransposeQuantBatchMatMul);
CANN_DEFINE_LAUNCH(aclnnTransposeQuantBatchMatMulWeightNz);
