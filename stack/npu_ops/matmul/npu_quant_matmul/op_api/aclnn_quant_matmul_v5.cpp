#include "aclnn_quant_matmul_v5.h"

#include "kernels/batched_matmul.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

constexpr int64_t kBlock = 128;
constexpr int64_t kInt4Group = 256;
constexpr int64_t kFp4Group = 32;

struct Arguments {
  Tensor x1, x2, token_scale, scale, y_scale, offset, y_offset, bias, out;
  bool transposes_x1, transposes_x2;
  int64_t group_size;
};

// torch_npu passes an empty tensor for one that is not used.
Tensor unless_empty(const Tensor& tensor) { return tensor.numel() > 0 ? tensor : Tensor(); }

void refuse(const Tensor& tensor, const char* mode) {
  require(!tensor, kInvalid, tensor.name, " must be None for ", mode);
}

// A scale for each row and for each column, applied to the sums.
void set_channels(BatchedProduct& product, const Arguments& given) {
  require(given.group_size == 0, kInvalid, "group_sizes needs scales of rank 2 or more");
  given.scale.require_dtype(kScaleTypes);
  ScaledProduct& whole = product.whole;
  whole.row_scale = one_or_each(given.token_scale, product.rows());
  whole.offset = one_or_each(given.offset, product.columns());
  const Tensor column_scale = one_or_each(given.scale, product.columns());
  if (given.out.dtype != ACL_INT32) whole.column_scale = column_scale;
  whole.adds_bias_first = is_packed_scale(given.scale) && !whole.has_integer_sums();
}

void set_mx(BatchedProduct& product, const Arguments& given) {
  given.x1.require_dtype(kMinifloatTypes);
  require(given.token_scale.present, kNullArgument, "MX needs pertoken_scale");
  GroupSizes(given.group_size).require_to_be(1, 1, kMxBlock);
  product.set_mx_scales(given.token_scale, given.scale);
  product.whole.offset = one_or_each(given.offset, product.columns());
}

// A scale for each block of `outer` by 128. `is_swapped` says that the depth comes first in it.
BlockScales blocks_of(const Tensor& operand, const Tensor& scale, int64_t outer, bool is_swapped) {
  const int64_t rows = ceil_div(operand.shape[-2], outer);
  const int64_t groups = ceil_div(operand.shape[-1], kBlock);
  scale.require_dtype({ACL_FLOAT});
  scale.require_shape(operand.shape.before(-2) +
                      (is_swapped ? Shape{groups, rows} : Shape{rows, groups}));
  return {is_swapped ? scale.transposed(-1, -2) : scale, {}, outer, kBlock};
}

void set_blocks(BatchedProduct& product, const Arguments& given) {
  given.x1.require_dtype({ACL_INT8, ACL_FLOAT8_E4M3FN, ACL_FLOAT8_E5M2, ACL_HIFLOAT8});
  given.x2.require_dtype({ACL_INT8, ACL_FLOAT8_E4M3FN, ACL_FLOAT8_E5M2, ACL_HIFLOAT8});
  refuse(given.offset, "scales of blocks");
  const GroupSizes sizes(given.group_size);
  const bool has_row_scales =
      given.token_scale.shape[given.transposes_x1 ? -1 : -2] == product.rows();
  const int64_t rows = sizes.m == kBlock || (sizes.m == 0 && !has_row_scales) ? kBlock : 1;
  sizes.require_to_be(rows, kBlock, kBlock);
  ScaledProduct& whole = product.whole;
  whole.left_blocks = blocks_of(whole.left, given.token_scale, rows, given.transposes_x1);
  whole.right_blocks = blocks_of(whole.right, given.scale, kBlock, !given.transposes_x2);
}

// A scale for each row of x1, and for each group of the depth in each column of an int4 x2.
void set_int4_groups(BatchedProduct& product, const Arguments& given) {
  given.x2.require_rank(2, 2);
  given.scale.require_dtype(kScaleTypes);
  const bool has_groups = given.scale.rank() == 2;
  if (has_groups || given.group_size != 0) {
    GroupSizes(given.group_size).require_to_be(1, 1, kInt4Group);
    given.scale.require_shape({ceil_div(product.depth(), kInt4Group), product.columns()});
  }
  ScaledProduct& whole = product.whole;
  whole.row_scale = one_or_each(given.token_scale, product.rows());
  if (given.x1.dtype == ACL_INT4) {
    given.offset.require_shape(given.scale.shape);
    set_weight_groups(whole, given.scale, given.offset, kInt4Group);
    whole.right_blocks.subtracts_offset = true;
    return;
  }
  require(given.y_offset.present, kNullArgument, "int8 by int4 needs offset (in C, yOffset)");
  refuse(given.offset, "int8 by int4");
  refuse(given.bias, "int8 by int4");
  given.y_offset.require_dtype({ACL_FLOAT});
  given.y_offset.require_shape({product.columns()});
  const Tensor scale =
      has_groups ? given.scale : one_or_each(given.scale, product.columns()).split(0, 1);
  set_weight_groups(whole, scale, {}, has_groups ? kInt4Group : product.depth());
  set_int8_by_int4(whole);
  whole.bias = given.y_offset;
}

// A 16-bit scale for each group of an FP4 x2, and y_scale for each column of the result.
void set_fp4_groups(BatchedProduct& product, const Arguments& given) {
  require(given.x1.dtype == ACL_FLOAT8_E4M3FN && given.x2.dtype == ACL_FLOAT4_E2M1, kInvalid,
          "y_scale needs an E4M3FN x1 and an E2M1 x2");
  for (const Tensor* unused : {&given.token_scale, &given.offset, &given.bias})
    refuse(*unused, "a product with y_scale");
  given.x2.require_rank(2, 2);
  GroupSizes(given.group_size).require_to_be(1, 1, kFp4Group);
  given.scale.require_dtype(k16BitFloatTypes);
  given.y_scale.require_dtype({ACL_INT64, ACL_UINT64});
  const int64_t groups = ceil_div(product.depth(), kFp4Group);
  const int64_t columns = product.columns();
  given.scale.require_shape(given.transposes_x2 ? Shape{columns, groups} : Shape{groups, columns});
  set_weight_groups(product.whole, given.transposes_x2 ? given.scale.transposed(0, 1) : given.scale,
                    {}, kFp4Group);
  product.whole.column_scale = one_or_each(given.y_scale, columns);
}

// The operands' types and the scales' ranks choose the mode.
void set_scales(BatchedProduct& product, const Arguments& given) {
  const bool is_int8_by_int4 = given.x1.dtype == ACL_INT8 && given.x2.dtype == ACL_INT4;
  const bool has_int4_groups =
      given.x1.dtype == ACL_INT4 && given.scale.rank() == 2 &&
      (given.group_size != 0 || given.scale.shape[0] > 1 || given.offset.rank() == 2);
  if (!is_int8_by_int4) refuse(given.y_offset, "operands other than int8 by int4");
  given.offset.require_dtype(has_int4_groups ? kFloatTypes : DataTypes{ACL_FLOAT});
  if (given.y_scale) return set_fp4_groups(product, given);
  if (given.scale.element_size() == 1) return set_mx(product, given);
  given.token_scale.require_dtype({ACL_FLOAT});
  if (is_int8_by_int4 || has_int4_groups) return set_int4_groups(product, given);
  const bool has_blocks =
      given.scale.rank() >= 2 && given.token_scale.rank() >= 2 &&
      (given.group_size != 0 || given.scale.shape != Shape{1, product.columns()});
  has_blocks ? set_blocks(product, given) : set_channels(product, given);
}

void check_result_and_bias(const ScaledProduct& whole, const Arguments& given) {
  if (!whole.has_integer_sums()) {
    given.out.require_dtype(kFloatTypes);
    return given.bias.require_dtype(kFloatTypes);
  }
  given.out.require_dtype({ACL_INT8, ACL_INT32, ACL_FLOAT16, ACL_BF16, ACL_FLOAT});
  given.bias.require_dtype({ACL_INT32, ACL_FLOAT16, ACL_BF16, ACL_FLOAT});
  if (given.out.dtype != ACL_INT32) return;
  require(!given.token_scale && !given.offset, kInvalid,
          "an int32 result takes no pertoken_scale or offset");
  given.bias.require_dtype({ACL_INT32});
}

}  // namespace

aclnnStatus aclnnQuantMatmulV5GetWorkspaceSize(const aclTensor* x1, const aclTensor* x2,
                                               const aclTensor* x1Scale, const aclTensor* x2Scale,
                                               const aclTensor* yScale, const aclTensor* x1Offset,
                                               const aclTensor* x2Offset, const aclTensor* yOffset,
                                               const aclTensor* biasOptional, bool transposeX1,
                                               bool transposeX2, int64_t groupSize, aclTensor* out,
                                               uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("npu_quant_matmul", workspaceSize, executor, [&](Plan& plan) {
    const Arguments given{unpacked_int4(input(x1, "x1")),
                          unpacked_int4(read_tensor(x2, "x2", kAnyFormat)),
                          optional_input(x1Scale, "pertoken_scale"),
                          input(x2Scale, "scale"),
                          unless_empty(optional_input(yScale, "y_scale")),
                          optional_input(x2Offset, "offset"),
                          unless_empty(optional_input(yOffset, "offset (yOffset)")),
                          optional_input(biasOptional, "bias"),
                          output(out, "the result (output_dtype)"),
                          transposeX1,
                          transposeX2,
                          groupSize};
    require(!unless_empty(optional_input(x1Offset, "x1Offset")), kInvalid,
            "x1Offset is reserved, and must be null");
    require_quantized_pair(given.x1, given.x2);
    given.x1.require_not_empty();
    given.x2.require_not_empty();
    BatchedProduct product(given.x1, given.x2, transposeX1, transposeX2, given.out);
    product.set_bias(given.bias);
    set_scales(product, given);
    check_result_and_bias(product.whole, given);
    plan.launch([product] { product.run(); });
  });
}

CANN_DEFINE_LAUNCH(aclnnQuantMatmulV5);
