#include "aclnn_cla_gate_backward.h"

#include "../op_kernel/cla_gate_backward.h"
#include "opdev/plan.h"

using namespace cann;

aclnnStatus aclnnClaGateBackwardGetWorkspaceSize(
    const aclTensor* gradMerged, const aclTensor* globalAttn, const aclTensor* localAttn,
    const aclTensor* globalGateLogits, const aclTensor* localGateLogits,
    const char* inputAttnLayout, const aclTensor* gradGlobalAttnOut,
    const aclTensor* gradLocalAttnOut, const aclTensor* gradGlobalGateLogitsOut,
    const aclTensor* gradLocalGateLogitsOut, uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("cla_gate_backward", workspaceSize, executor, [&](Plan& plan) {
    const Tensor grad = input(gradMerged, "grad_merged");
    const auto inputs =
        ClaGateInputs::read(globalAttn, localAttn, globalGateLogits, localGateLogits);
    const Tensor grad_attention[] = {output(gradGlobalAttnOut, "grad_global_attn"),
                                     output(gradLocalAttnOut, "grad_local_attn")};
    const Tensor grad_logits[] = {output(gradGlobalGateLogitsOut, "grad_global_gate_logits"),
                                  output(gradLocalGateLogitsOut, "grad_local_gate_logits")};

    inputs.check(inputAttnLayout);
    inputs.attention[0].require_not_empty();
    inputs.require_like_attention(grad);
    ClaGateBackwardArgs args;
    args.grad = Matrix(grad);
    for (int b = 0; b < kClaBranches; ++b) {
      inputs.require_like_attention(grad_attention[b]);
      inputs.require_like_logits(grad_logits[b]);
      args.branches[b] = {Matrix(inputs.attention[b]), Matrix(grad_attention[b]),
                          Matrix::single_row(inputs.logits[b]), Matrix::single_row(grad_logits[b])};
    }
    plan.launch([args] { dispatch::cla_gate_backward(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnClaGateBackward);
