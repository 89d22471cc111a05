#include "aclnn_fused_matmul.h"

#include "kernels/batched_matmul.h"
#include "opdev/plan.h"
#include "opdev/scalar.h"

using namespace cann;

namespace {

struct Fusion {
  const char* name;
  LastStep step;
  int most_rank;
  bool gives_float32 = false;

  bool takes_x3() const { return step == LastStep::kAdd || step == LastStep::kMultiply; }
  bool takes_bias() const { return step != LastStep::kGeluErf && step != LastStep::kGeluTanh; }
};

constexpr Fusion kFusions[] = {{"", LastStep::kNone, 6},
                               {"relu", LastStep::kRelu, 6},
                               {"add", LastStep::kAdd, 3},
                               {"mul", LastStep::kMultiply, 3},
                               {"gelu_erf", LastStep::kGeluErf, 2},
                               {"gelu_tanh", LastStep::kGeluTanh, 2},
                               {"16cast32", LastStep::kNone, 2, true}};

const Fusion& fusion_named(const char* name) {
  require(name != nullptr, kNullArgument, "fused_op_type is null, but it is required");
  for (const Fusion& fusion : kFusions) {
    if (std::strcmp(name, fusion.name) == 0) return fusion;
  }
  fail(kInvalid, "fused_op_type is '", name,
       "', but it must be empty, relu, add, mul, gelu_erf, gelu_tanh or 16cast32");
}

// The batches may share one matrix.
void check_x3(const Tensor& x3, const Tensor& y) {
  const Shape matrix = y.shape.from(-2);
  const bool is_shared = y.rank() == 3 && (x3.shape == matrix || x3.shape == Shape{1} + matrix);
  if (!is_shared) x3.require_shape(y.shape);
}

}  // namespace

aclnnStatus aclnnFusedMatmulV2GetWorkspaceSize(
    const aclTensor* x1, const aclTensor* x2, const aclTensor* bias, const aclTensor* x3,
    const aclScalar* alphaOptional, const aclScalar* betaOptional, const char* fusedOpType,
    int8_t cubeMathType, const aclTensor* y, uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("fused_matmul", workspaceSize, executor, [&](Plan& plan) {
    const Tensor left = input(x1, "x");
    const Tensor right = input(x2, "x2");
    const Tensor out = output(y, "y");
    const Tensor added = optional_input(bias, "bias");
    const Fusion& fusion = fusion_named(fusedOpType);
    const Tensor other = read_tensor(x3, "x3", fusion.takes_x3() ? kPlain : kOptional);
    require_a5("this operator");
    require(!other || fusion.takes_x3(), kInvalid, "x3 is only for fused_op_type add and mul");
    require(!added || fusion.takes_bias(), kInvalid, "fused_op_type ", fusion.name,
            " takes no bias");
    left.require_dtype(fusion.gives_float32 ? k16BitFloatTypes : kFloatTypes);
    right.require_dtype_of(left);
    other.require_dtype_of(left);
    if (added.dtype != ACL_FLOAT) added.require_dtype_of(left);
    out.require_dtype({fusion.gives_float32 ? ACL_FLOAT : left.dtype});
    left.require_rank(2, fusion.most_rank);
    right.require_rank(left.rank(), left.rank());
    right.require_that(right.shape.before(-2) == left.shape.before(-2), kInvalid,
                       "its batch must be that of x, ", left.shape);
    added.require_rank(1, 2);

    BatchedProduct product(left, right, false, false, out);
    product.set_bias(added);
    check_x3(other, out);
    ScaledProduct& whole = product.whole;
    whole.precision = precision_of(cubeMathType, left);
    whole.last_step = fusion.step;
    whole.other = other;
    whole.alpha = optional_float(alphaOptional, "alpha").value_or(1);
    whole.beta = optional_float(betaOptional, "beta").value_or(1);
    const bool can_scale =
        fusion.step == LastStep::kAdd && left.rank() == 3 && left.dtype != ACL_FLOAT && !added;
    require(can_scale || (whole.alpha == 1 && whole.beta == 1), kInvalid,
            "alpha and beta must be 1, but for add with 16-bit operands of rank 3 and no bias");
    plan.launch([product] { product.run(); });
  });
}

aclnnStatus aclnnFusedMatmulGetWorkspaceSize(const aclTensor* x1, const aclTensor* x2,
                                             const aclTensor* bias, const aclTensor* x3,
                                             const char* fusedOpType, int8_t cubeMathType,
                                             const aclTensor* y, uint64_t* workspaceSize,
                                             aclOpExecutor** executor) {
  return aclnnFusedMatmulV2GetWorkspaceSize(x1, x2, bias, x3, nullptr, nullptr, fusedOpType,
                                            cubeMathType, y, workspaceSize, executor);
}

CANN_DEFINE_LAUNCH(aclnnFusedMatmul);
CANN_DEFINE_LAUNCH(aclnnFusedMatmulV2);
