#include "aclnn_swiglu_clamp.h"

#include "kernels/clipped_swiglu.h"
#include "kernels/gated_checks.h"
#include "opdev/plan.h"

using namespace cann;

aclnnStatus aclnnSwigluClampGetWorkspaceSize(const aclTensor* xIn, double limit, aclTensor* yOut,
                                             uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("swiglu_clamp", workspaceSize, executor, [&](Plan& plan) {
    const Tensor x = input(xIn, "x"), y = output(yOut, "y");
    auto args = checked_gated_args<ClippedSwigluArgs>(x, y, -1);
    args.limit = positive_limit(limit, kInvalid);
    args.clamp_after_activation = true;
    plan.launch([args] { dispatch::clipped_swiglu(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnSwigluClamp);
