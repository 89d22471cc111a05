#include "aclnn_situ_glu.h"

#include "../op_kernel/situ_glu.h"
#include "kernels/gated_checks.h"
#include "opdev/plan.h"

using namespace cann;

aclnnStatus aclnnSituGluGetWorkspaceSize(const aclTensor* xIn, int64_t dim, double beta,
                                         double linearBeta, bool activateLeft, const aclTensor* out,
                                         uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("situ_glu", workspaceSize, executor, [&](Plan& plan) {
    const Tensor x = input(xIn, "x"), y = output(out, "out");
    auto args = checked_gated_args<SituGluArgs>(x, y, dim);
    args.halves = activateLeft ? Halves::kGateFirst : Halves::kGateSecond;
    args.beta = static_cast<float>(beta);
    args.linear_beta = static_cast<float>(linearBeta);
    plan.launch([args] { dispatch::situ_glu(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnSituGlu);
