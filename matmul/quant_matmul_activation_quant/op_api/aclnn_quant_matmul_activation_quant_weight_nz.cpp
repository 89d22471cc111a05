#include "aclnn_quant_matmul_activation_quant_weight_nz.h"

#include <string_view>

#include "kernels/batched_matmul.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

// The position of the option among the allowed ones.
int choice(const char* option, const char* name, std::string_view first,
           std::string_view second = {}) {
  require(option != nullptr, kNullArgument, name, " is null, but it is required");
  if (!second.empty() && option == second) return 1;
  require(option == first, kInvalid, name, " is '", option, "', but it must be ", first.data(),
          second.empty() ? "" : text(" or ", second.data()));
  return 0;
}

}  // namespace

aclnnStatus aclnnQuantMatmulActivationQuantWeightNzGetWorkspaceSize(
    const aclTensor* x1, const aclTensor* x2, const aclTensor* x1ScaleOptional,
    const aclTensor* x2Scale, const aclTensor* biasOptional, bool transposeX1, bool transposeX2,
    int64_t groupSize, const char* activationType, const char* quantMode, const char* roundMode,
    int64_t scaleAlg, double, aclTensor* yOut, aclTensor* yScaleOut, uint64_t* workspaceSize,
    aclOpExecutor** executor) {
  return plan_operator("quant_matmul_activation_quant", workspaceSize, executor, [&](Plan& plan) {
    const Tensor left = input(x1, "x1"), right = read_tensor(x2, "x2", kAnyFormat);
    const Tensor left_scale = input(x1ScaleOptional, "x1_scale"),
                 right_scale = input(x2Scale, "x2_scale");
    const Tensor bias = optional_input(biasOptional, "bias");
    const Tensor y = output(yOut, "y"), y_scale = output(yScaleOut, "y_scale");
    const bool erf = choice(activationType, "activation_type", "gelu_tanh", "gelu_erf");
    choice(quantMode, "quant_mode", "mx");
    choice(roundMode, "round_mode", "rint");
    require(scaleAlg == 0 || scaleAlg == 1, kInvalid, "scale_alg is ", scaleAlg,
            ", but it must be 0 or 1");
    GroupSizes(groupSize).require_to_be(1, 1, kMxBlock);
    left.require_dtype({ACL_FLOAT8_E4M3FN, ACL_FLOAT8_E5M2});
    right.require_dtype({ACL_FLOAT8_E4M3FN});
    bias.require_dtype({ACL_FLOAT});
    require(y.dtype == left.dtype, kInvalid, "output_dtype is ", TypeName{y.dtype},
            ", but y must have the dtype of x1, ", TypeName{left.dtype});

    left.require_not_empty();
    right.require_not_empty();
    BatchedProduct product(left, right, transposeX1, transposeX2, y);
    right.require_that(product.depth() > 1 && product.columns() > 1, kInvalid,
                       "K and N must be above 1");
    product.set_mx_scales(left_scale, right_scale);
    product.set_bias(bias);
    ScaledProduct& whole = product.whole;
    whole.last_step = erf ? LastStep::kGeluErf : LastStep::kGeluTanh;
    whole.recipe.dtype = y.dtype;
    whole.recipe.scale = static_cast<MxScale>(scaleAlg);
    whole.out_scale = y_scale;
    y_scale.require_dtype({ACL_FLOAT8_E8M0});
    y_scale.require_shape(y.shape.before(-1) + Shape{whole.recipe.scale_pairs(y.shape[-1]), 2});
    plan.launch([product] { product.run(); });
  });
}

CANN_DEFINE_LAUNCH(aclnnQuantMatmulActivationQuantWeightNz);
