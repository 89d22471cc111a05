#include "aclnnop/aclnn_cla_gate_backward.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

std::tuple<Tensor, Tensor, Tensor, Tensor> cla_gate_backward(const Tensor& grad_merged,
                                                             const Tensor& global_attn,
                                                             const Tensor& local_attn,
                                                             const Tensor& global_gate_logits,
                                                             const Tensor& local_gate_logits,
                                                             const std::string& input_attn_layout) {
  const auto like = [](const Tensor& tensor) { return empty(tensor, tensor.sizes()); };
  Tensor grad_global = like(global_attn), grad_local = like(local_attn);
  Tensor grad_global_logits = like(global_gate_logits), grad_local_logits = like(local_gate_logits);
  ACLNN_CMD(aclnnClaGateBackward, grad_merged, global_attn, local_attn, global_gate_logits,
            local_gate_logits, input_attn_layout, grad_global, grad_local, grad_global_logits,
            grad_local_logits);
  return {grad_global, grad_local, grad_global_logits, grad_local_logits};
}

CANN_KERNELS(CANN_KERNEL(cla_gate_backward));

}  // namespace cann_ops_nn
