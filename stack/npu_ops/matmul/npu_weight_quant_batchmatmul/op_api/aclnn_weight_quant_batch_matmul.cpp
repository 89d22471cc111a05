#include "aclnn_weight_quant_batch_matmul_nz.h"
#include "aclnn_weight_quant_batch_matmul_v2.h"
#include "aclnn_weight_quant_batch_matmul_v3.h"
#include "kernels/batched_matmul.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

constexpr int64_t kMostBeforeA5 = 65535;

// An antiquant scale or offset as [groups, N].
Tensor by_groups(const Tensor& factors, const BatchedProduct& product, int64_t group_size) {
  if (!factors) return factors;
  if (group_size == 0) return one_or_each(factors, product.columns()).split(0, 1);
  factors.require_shape({ceil_div(product.depth(), group_size), product.columns()});
  return factors;
}

void set_int8_result(BatchedProduct& product, const Tensor& scale, const Tensor& offset) {
  scale.require_dtype({ACL_FLOAT, ACL_INT64, ACL_UINT64});
  offset.require_dtype({ACL_FLOAT});
  offset.require_shape(scale.shape);
  product.whole.column_scale = one_or_each(scale, product.columns());
  product.whole.offset = one_or_each(offset, product.columns());
  product.whole.adds_bias_first = true;
}

}  // namespace

aclnnStatus aclnnWeightQuantBatchMatmulV3GetWorkspaceSize(
    const aclTensor* x, const aclTensor* weight, const aclTensor* antiquantScale,
    const aclTensor* antiquantOffsetOptional, const aclTensor* quantScaleOptional,
    const aclTensor* quantOffsetOptional, const aclTensor* biasOptional, int antiquantGroupSize,
    int innerPrecise, const aclTensor* y, uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("npu_weight_quant_batchmatmul", workspaceSize, executor, [&](Plan& plan) {
    const Tensor left = input(x, "x");
    const Tensor right = unpacked_int4(read_tensor(weight, "weight", kAnyFormat));
    const Tensor scale = input(antiquantScale, "antiquant_scale");
    const Tensor out = output(y, "y");
    const Tensor offset = optional_input(antiquantOffsetOptional, "antiquant_offset");
    const Tensor quant_scale = optional_input(quantScaleOptional, "quant_scale");
    const Tensor quant_offset = optional_input(quantOffsetOptional, "quant_offset");
    const Tensor bias = optional_input(biasOptional, "bias");
    require(innerPrecise == 0 || innerPrecise == 1, kInvalid, "inner_precise is ", innerPrecise,
            ", but it must be 0 or 1");
    require(quant_scale || !quant_offset, kInvalid, "quant_offset needs quant_scale");
    left.require_dtype(k16BitFloatTypes);
    right.require_dtype({ACL_INT8, ACL_INT4, ACL_FLOAT8_E4M3FN, ACL_HIFLOAT8});
    if (!is_integer_code(right.dtype)) require_a5("an FP8 or HiFloat8 weight");
    scale.require_dtype_of(left);
    offset.require_dtype_of(left);
    offset.require_shape(scale.shape);
    // Only an Ascend950 takes a bfloat16 bias.
    const bool needs_float32 = left.dtype == ACL_BF16 && (!is_a5() || bias.dtype != ACL_BF16);
    bias.require_dtype({needs_float32 ? ACL_FLOAT : left.dtype});
    out.require_dtype({quant_scale ? ACL_INT8 : left.dtype});
    for (const Tensor* operand : {&left, &right}) {
      operand->require_rank(2, 2);
      operand->require_not_empty();
    }

    BatchedProduct product(left, right, false, false, out);
    if (product.depth() > kMostBeforeA5 || product.columns() > kMostBeforeA5)
      require_a5("K or N above 65535");
    const int64_t group = antiquantGroupSize;
    require(group == 0 || (group > 0 && group % 32 == 0 && group < product.depth()), kInvalid,
            "antiquant_group_size is ", group, ", but it must be 0, or a multiple of 32 below K, ",
            product.depth());
    product.set_bias(bias);
    const auto set_scales = quant_scale ? set_weight_groups : set_antiquant;
    set_scales(product.whole, by_groups(scale, product, group), by_groups(offset, product, group),
               group > 0 ? group : product.depth());
    if (quant_scale) set_int8_result(product, quant_scale, quant_offset);
    plan.launch([product] { product.run(); });
  });
}

aclnnStatus aclnnWeightQuantBatchMatmulV2GetWorkspaceSize(
    const aclTensor* x, const aclTensor* weight, const aclTensor* antiquantScale,
    const aclTensor* antiquantOffsetOptional, const aclTensor* quantScaleOptional,
    const aclTensor* quantOffsetOptional, const aclTensor* biasOptional, int antiquantGroupSize,
    const aclTensor* y, uint64_t* workspaceSize, aclOpExecutor** executor) {
  return aclnnWeightQuantBatchMatmulV3GetWorkspaceSize(
      x, weight, antiquantScale, antiquantOffsetOptional, quantScaleOptional, quantOffsetOptional,
      biasOptional, antiquantGroupSize, 0, y, workspaceSize, executor);
}

aclnnStatus aclnnWeightQuantBatchMatmulNzGetWorkspaceSize(
    const aclTensor* x, const aclTensor* weight, const aclTensor* antiquantScale,
    const aclTensor* antiquantOffsetOptional, const aclTensor* quantScaleOptional,
    const aclTensor* quantOffsetOptional, const aclTensor* biasOptional, int antiquantGroupSize,
    const aclTensor* y, uint64_t* workspaceSize, aclOpExecutor** executor) {
  return aclnnWeightQuantBatchMatmulV2GetWorkspaceSize(
      x, weight, antiquantScale, antiquantOffsetOptional, quantScaleOptional, quantOffsetOptional,
      biasOptional, antiquantGroupSize, y, workspaceSize, executor);
}

CANN_DEFINE_LAUNCH(aclnnWeightQuantBatchMatmulV2);
CANN_DEFINE_LAUNCH(aclnnWeightQuantBatchMatmulV3);
CANN_DEFINE_LAUNCH(aclnnWeightQuantBatchMatmulNz);
