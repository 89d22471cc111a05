#include "aclnn_swiglu_group_quant_grad.h"

#include "kernels/gated_checks.h"
#include "kernels/swiglu.h"
#include "opdev/plan.h"

using namespace cann;

aclnnStatus aclnnSwigluGroupQuantGradGetWorkspaceSize(
    const aclTensor* gradY, const aclTensor* xIn, const aclTensor* weightOptional,
    const aclTensor* yOriginOptional, const aclTensor* groupIndexOptional, double clampLimit,
    const aclTensor* gradXOut, const aclTensor* gradWeightOutOptional, uint64_t* workspaceSize,
    aclOpExecutor** executor) {
  return plan_operator("swiglu_group_quant_backward", workspaceSize, executor, [&](Plan& plan) {
    require_a5("this operator");
    const Tensor grad_y = input(gradY, "grad_y"), x = input(xIn, "x");
    const Tensor grad_x = output(gradXOut, "grad_x");
    const Tensor weight = optional_input(weightOptional, "weight");
    const Tensor grad_weight = weight ? output(gradWeightOutOptional, "grad_weight") : Tensor();
    const Tensor y_origin = optional_input(yOriginOptional, "y_origin");
    const Tensor group_index = optional_input(groupIndexOptional, "group_index");
    const float limit = static_cast<float>(clampLimit);

    x.require_dtype(kFloatTypes);
    y_origin.require_dtype_of(x);
    weight.require_dtype({ACL_FLOAT});
    grad_weight.require_dtype({ACL_FLOAT});
    group_index.require_dtype({ACL_INT64});
    SwigluGradArgs args{checked_gated_grad_args<GatedGradArgs>(grad_y, x, grad_x, -1, kTilingError),
                        Matrix::single_column(weight), limit};
    x.require_that(x.shape[-1] > 0, kTilingError, "its last dimension must not be 0");
    y_origin.require_shape(grad_y.shape, kTilingError);
    require(!weight || y_origin, kTilingError, "weight is given, so y_origin is required");
    require_row_weights(weight, args.x.rows(), kTilingError);
    grad_weight.require_shape(weight.shape, kTilingError);
    group_index.require_rank(1, 1, kTilingError);
    require(limit == -1 || limit > 0, kTilingError, "clamp_limit is ", clampLimit,
            ", but it must be positive, or -1 for no clamp");

    args.counts = Matrix::single_column(group_index);
    if (weight) args.y_origin = Matrix(y_origin);
    args.grad_weight = Matrix::single_column(grad_weight);
    plan.launch([args] { dispatch::swiglu_grad(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnSwigluGroupQuantGrad);
