#include "aclnn_swiglu_group_grad.h"

#include "kernels/swiglu.h"
#include "opdev/plan.h"

using namespace cann;

aclnnStatus aclnnSwigluGroupGradGetWorkspaceSize(
    const aclTensor* gradY, const aclTensor* xIn, const aclTensor* weightOptional,
    const aclTensor* yOriginOptional, const aclTensor* groupIndexOptional, float clampLimit,
    aclTensor* gradXOut, aclTensor* gradWeightOutOptional, uint64_t* workspaceSize,
    aclOpExecutor** executor) {
  return plan_operator("swiglu_group_backward", workspaceSize, executor, [&](Plan& plan) {
    require_a5("this operator");
    const Tensor grad_y = input(gradY, "grad_output"), x = input(xIn, "x");
    const Tensor weight = optional_input(weightOptional, "weight");
    const Tensor y_origin = optional_input(yOriginOptional, "y_origin");
    const Tensor group_index = optional_input(groupIndexOptional, "group_index");
    const Tensor grad_x = output(gradXOut, "grad_x");
    const Tensor grad_weight = weight ? output(gradWeightOutOptional, "grad_weight") : Tensor();

    x.require_dtype(kFloatTypes);
    x.require_rank(1, kMaxRank);
    const int64_t width = halved_shape(x, -1, kInvalid)[-1], rows = x.shape.before(-1).numel();
    x.require_that(width > 0, kInvalid, "its last dimension must not be 0");
    for (const Tensor* half : {&grad_y, &y_origin}) {
      if (!*half) continue;
      half->require_dtype_of(x);
      half->require_rank(1, kMaxRank);
      half->require_that(half->shape[-1] == width && half->numel() == rows * width, kInvalid,
                         "it must have ", rows, " rows of ", width, " to match x, ", x.shape);
    }
    grad_x.require_dtype_of(x);
    grad_x.require_shape(x.shape);
    require(weight.present == y_origin.present, kInvalid,
            "weight and y_origin must be given together or not at all");
    weight.require_dtype({ACL_FLOAT});
    require_row_weights(weight, rows, kInvalid);
    grad_weight.require_dtype({ACL_FLOAT});
    grad_weight.require_shape(weight.shape);
    group_index.require_dtype({ACL_INT64});
    require_row_counts(group_index, x, kInvalid);
    require(clampLimit == -1 || clampLimit >= 0, kInvalid, "clamp_limit is ", clampLimit,
            ", but it must be positive, or -1 or 0 for no clamp");

    SwigluGradArgs args;
    args.grad_y = Matrix(grad_y);
    args.x = Matrix(x);
    args.grad_x = Matrix(grad_x);
    args.counts = Matrix::single_column(group_index);
    args.y_origin = Matrix(y_origin);
    args.grad_weight = Matrix::single_column(grad_weight);
    args.weight_grad_of_every_row = true;
    args.weight = Matrix::single_column(weight);
    args.limit = clampLimit;
    plan.launch([args] { dispatch::swiglu_grad(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnSwigluGroupGrad);
