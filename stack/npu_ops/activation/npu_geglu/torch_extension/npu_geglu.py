from __future__ import annotations

import torch
from torch import Tensor

from cann_ops_nn.op_builder import Folder, halved

folder = Folder(__name__)


@folder.operator(
    "npu_geglu(Tensor self, int dim=-1, int approximate=1, bool activate_left=False) "
    "-> (Tensor, Tensor)"
)
def npu_geglu(
    self: Tensor, dim: int = -1, approximate: int = 1, activate_left: bool = False
) -> tuple[Tensor, Tensor]:
    """One half of `self` along `dim` times the GELU of the other, and that GELU."""
    shape = halved(self, "self", dim)
    return self.new_empty(shape), self.new_empty(shape)


@folder.operator(
    "npu_geglu_grad(Tensor grad_output, Tensor self, Tensor gelu, int dim=-1, int approximate=1, "
    "bool activate_left=False) -> Tensor"
)
def npu_geglu_grad(
    grad_output: Tensor,
    self: Tensor,
    gelu: Tensor,
    dim: int = -1,
    approximate: int = 1,
    activate_left: bool = False,
) -> Tensor:
    """The gradient of the first result of `npu_geglu`."""
    return self.new_empty(self.shape)


@folder.backward("npu_geglu", results=("y", "gelu"))
def _backward(
    grad: Tensor, *, self: Tensor, gelu: Tensor, dim: int, approximate: int, activate_left: bool
) -> dict[str, Tensor]:
    options = dim, approximate, activate_left
    return {"self": torch.ops.npu.npu_geglu_grad.default(grad, self, gelu, *options)}
