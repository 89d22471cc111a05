#include "aclnn_geglu.h"

#include "../op_kernel/geglu.h"
#include "aclnn_geglu_backward.h"
#include "kernels/gated_checks.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

template <class Args>
void set_form(Args& args, int64_t approximate, bool activate_left) {
  require(approximate == 0 || approximate == 1, kInvalid, "approximate is ", approximate,
          ", but it must be 0 (exact) or 1 (tanh)");
  args.is_exact = approximate == 0;
  args.halves = activate_left ? Halves::kGateFirst : Halves::kGateSecond;
}

}  // namespace

aclnnStatus aclnnGeGluV3GetWorkspaceSize(const aclTensor* self, int64_t dim, int64_t approximate,
                                         bool activateLeft, aclTensor* out, aclTensor* outGelu,
                                         uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("npu_geglu", workspaceSize, executor, [&](Plan& plan) {
    const Tensor x = input(self, "self"), y = output(out, "out"), gelu = output(outGelu, "gelu");
    auto args = checked_gated_args<GegluArgs>(x, y, dim);
    args.gelu = Matrix(gelu, require_halved(x, gelu, dim, kInvalid));
    set_form(args, approximate, activateLeft);
    plan.launch([args] { dispatch::geglu(args); });
  });
}

aclnnStatus aclnnGeGluV3BackwardGetWorkspaceSize(const aclTensor* gradOutput, const aclTensor* self,
                                                 const aclTensor* gelu, int64_t dim,
                                                 int64_t approximate, bool activateLeft,
                                                 aclTensor* gradInput, uint64_t* workspaceSize,
                                                 aclOpExecutor** executor) {
  return plan_operator("npu_geglu_grad", workspaceSize, executor, [&](Plan& plan) {
    const Tensor grad_y = input(gradOutput, "grad_output"), x = input(self, "self");
    const Tensor activated = input(gelu, "gelu"), grad_x = output(gradInput, "grad_input");
    auto args = checked_gated_grad_args<GegluGradArgs>(grad_y, x, grad_x, dim);
    require_halved(x, activated, dim, kInvalid);
    set_form(args, approximate, activateLeft);
    plan.launch([args] { dispatch::geglu_grad(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnGeGluV3);
CANN_DEFINE_LAUNCH(aclnnGeGluV3Backward);
