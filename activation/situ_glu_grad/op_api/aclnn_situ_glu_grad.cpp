#include "aclnn_situ_glu_grad.h"

#include "../op_kernel/situ_glu_grad.h"
#include "kernels/gated_checks.h"
#include "opdev/plan.h"

using namespace cann;

aclnnStatus aclnnSituGluGradGetWorkspaceSize(const aclTensor* gradY, const aclTensor* xIn,
                                             int64_t dim, double beta, double linearBeta,
                                             bool activateLeft, const aclTensor* out,
                                             uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("situ_glu_grad", workspaceSize, executor, [&](Plan& plan) {
    const Tensor grad_y = input(gradY, "grad_y"), x = input(xIn, "x"), grad_x = output(out, "out");
    auto args = checked_gated_grad_args<SituGluGradArgs>(grad_y, x, grad_x, dim);
    args.halves = activateLeft ? Halves::kGateFirst : Halves::kGateSecond;
    args.beta = static_cast<float>(beta);
    args.linear_beta = static_cast<float>(linearBeta);
    plan.launch([args] { dispatch::situ_glu_grad(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnSituGluGrad);
