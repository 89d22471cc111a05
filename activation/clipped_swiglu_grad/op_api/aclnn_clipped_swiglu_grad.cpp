#include "aclnn_clipped_swiglu_grad.h"

#include "../op_kernel/clipped_swiglu_grad.h"
#include "kernels/clipped_swiglu.h"
#include "kernels/gated_checks.h"
#include "opdev/plan.h"

using namespace cann;

aclnnStatus aclnnClippedSwigluGradGetWorkspaceSize(const aclTensor* gradY, const aclTensor* xIn,
                                                   const aclTensor* groupIndexOptional, int64_t dim,
                                                   double alpha, double limit, double bias,
                                                   bool interleaved, const aclTensor* gradXOut,
                                                   uint64_t* workspaceSize,
                                                   aclOpExecutor** executor) {
  return plan_operator("clipped_swiglu_grad", workspaceSize, executor, [&](Plan& plan) {
    const Tensor grad_y = input(gradY, "grad_y"), x = input(xIn, "x");
    const Tensor group_index = optional_input(groupIndexOptional, "group_index");
    const Tensor grad_x = output(gradXOut, "grad_x");

    group_index.require_dtype({ACL_INT64});
    auto args =
        checked_gated_grad_args<ClippedSwigluGradArgs>(grad_y, x, grad_x, dim, kTilingError);
    group_index.require_rank(1, 1, kTilingError);

    // An empty list of counts is the same as none.
    if (group_index.numel() > 0) args.counts = Matrix::single_column(group_index);
    args.halves = interleaved ? Halves::kInterleaved : Halves::kGateFirst;
    args.limit = positive_limit(limit, kTilingError);
    args.alpha = static_cast<float>(alpha);
    args.bias = static_cast<float>(bias);
    plan.launch([args] { dispatch::clipped_swiglu_grad(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnClippedSwigluGrad);
