from __future__ import annotations

from torch import Tensor

from cann_ops_nn.op_builder import Folder

folder = Folder(__name__)


@folder.operator(
    "cla_gate_backward(Tensor grad_merged, Tensor global_attn, Tensor local_attn, Tensor "
    'global_gate_logits, Tensor local_gate_logits, *, str input_attn_layout="TND") -> '
    "(Tensor, Tensor, Tensor, Tensor)"
)
def cla_gate_backward(
    grad_merged: Tensor,
    global_attn: Tensor,
    local_attn: Tensor,
    global_gate_logits: Tensor,
    local_gate_logits: Tensor,
    *,
    input_attn_layout: str = "TND",
) -> tuple[Tensor, ...]:
    """The gradients of the four tensors that `cla_gate_quant` blends, in their order."""
    inputs = global_attn, local_attn, global_gate_logits, local_gate_logits
    return tuple(tensor.new_empty(tensor.shape) for tensor in inputs)
