#include "aclnn_rms_norm.h"

#include <string_view>

#include "../op_kernel/rms_norm.h"
#include "aclnn_gemma_rms_norm.h"
#include "aclnn_rms_norm_grad.h"
#include "opdev/plan.h"
#include "soft_npu/checks.h"

using namespace cann;

namespace {

RmsNormForwardArgs checked_forward_args(const Tensor& x, const aclTensor* gamma_in, double epsilon,
                                        const aclTensor* y_out, const aclTensor* rstd_out) {
  const Tensor gamma = input(gamma_in, "gamma");
  const Tensor y = output(y_out, "y"), rstd = output(rstd_out, "rstd");
  const bool chip_lacks_dtype =
      x.dtype == ACL_BF16 && std::string_view(soc_name()).rfind("Ascend310P", 0) == 0;
  require(!chip_lacks_dtype || !softNpuChecksAreOn(), kInvalid, x.name,
          " has dtype bfloat16, which an Ascend310P lacks. SOFT_NPU_CHECKS=0 turns this check off");
  RmsNormForwardArgs args(x, gamma, rstd);
  args.y = args.rows_of(y, x);
  args.epsilon = static_cast<float>(epsilon);
  return args;
}

}  // namespace

aclnnStatus aclnnRmsNormGetWorkspaceSize(const aclTensor* x, const aclTensor* gamma, double epsilon,
                                         const aclTensor* yOut, const aclTensor* rstdOut,
                                         uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("npu_rms_norm", workspaceSize, executor, [&](Plan& plan) {
    const auto args = checked_forward_args(input(x, "input"), gamma, epsilon, yOut, rstdOut);
    plan.launch([args] { dispatch::rms_norm(args); });
  });
}

aclnnStatus aclnnGemmaRmsNormGetWorkspaceSize(const aclTensor* x, const aclTensor* gamma,
                                              double epsilon, const aclTensor* yOut,
                                              const aclTensor* rstdOut, uint64_t* workspaceSize,
                                              aclOpExecutor** executor) {
  return plan_operator("npu_gemma_rms_norm", workspaceSize, executor, [&](Plan& plan) {
    const auto args = checked_forward_args(input(x, "self"), gamma, epsilon, yOut, rstdOut);
    plan.launch([args] { dispatch::gemma_rms_norm(args); });
  });
}

aclnnStatus aclnnRmsNormGradGetWorkspaceSize(const aclTensor* dy, const aclTensor* xIn,
                                             const aclTensor* rstdIn, const aclTensor* gammaIn,
                                             const aclTensor* dxOut, const aclTensor* dgammaOut,
                                             uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("npu_rms_norm_backward", workspaceSize, executor, [&](Plan& plan) {
    const Tensor grad_y = input(dy, "dy"), x = input(xIn, "input");
    const Tensor rstd = input(rstdIn, "rstd"), gamma = input(gammaIn, "gamma");
    const Tensor grad_x = output(dxOut, "dx"), grad_gamma = output(dgammaOut, "dgamma");
    RmsNormGradArgs args(x, gamma, rstd);
    args.grad_y = args.rows_of(grad_y, x);
    args.grad_x = args.rows_of(grad_x, x);
    grad_gamma.require_dtype({ACL_FLOAT});
    grad_gamma.require_shape(gamma.shape);
    args.grad_gamma = Matrix::single_row(grad_gamma);
    if (gamma.numel() == 0) return;

    const uint64_t bytes = args.blocks() * args.block_stride() * sizeof(float);
    plan.launch_with_workspace(bytes, [args](void* workspace) {
      RmsNormGradArgs placed = args;
      placed.block_sums = static_cast<float*>(workspace);
      dispatch::rms_norm_grad(placed);
    });
  });
}

CANN_DEFINE_LAUNCH(aclnnRmsNorm);
CANN_DEFINE_LAUNCH(aclnnRmsNormGrad);
CANN_DEFINE_LAUNCH(aclnnGemmaRmsNorm);
