#include "aclnn_swiglu_group.h"

#include "kernels/swiglu.h"
#include "opdev/plan.h"

using namespace cann;

aclnnStatus aclnnSwigluGroupGetWorkspaceSize(const aclTensor* xIn, const aclTensor* weightOptional,
                                             const aclTensor* groupIndexOptional, double clampLimit,
                                             const aclTensor* out, uint64_t* workspaceSize,
                                             aclOpExecutor** executor) {
  return plan_operator("swiglu_group", workspaceSize, executor, [&](Plan& plan) {
    require_a5("this operator");
    const Tensor x = input(xIn, "x"), y = output(out, "out");
    const Tensor weight = optional_input(weightOptional, "weight");
    const Tensor group_index = optional_input(groupIndexOptional, "group_index");
    const float limit = static_cast<float>(clampLimit);

    x.require_dtype(kFloatTypes);
    y.require_dtype_of(x);
    x.require_rank(1, kMaxRank, kTilingError);
    y.require_shape(halved_shape(x, -1, kTilingError), kTilingError);
    weight.require_dtype({ACL_FLOAT}, kTilingError);
    require_row_weights(weight, x.shape.before(-1).numel(), kTilingError);
    group_index.require_dtype({ACL_INT64}, kTilingError);
    require_row_counts(group_index, x, kTilingError);
    require(limit == -1 || limit > 0, kTilingError, "clamp_limit is ", clampLimit,
            ", but it must be positive, or -1 for no clamp");

    SwigluArgs args;
    args.x = Matrix(x);
    args.y = Matrix(y);
    args.counts = Matrix::single_column(group_index);
    args.weight = Matrix::single_column(weight);
    args.limit = limit;
    plan.launch([args] { dispatch::swiglu(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnSwigluGroup);
