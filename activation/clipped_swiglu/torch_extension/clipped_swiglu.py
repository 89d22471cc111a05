from __future__ import annotations

import torch
from torch import Tensor

from cann_ops_nn.op_builder import Folder, halved

folder = Folder(__name__)


@folder.operator(
    "clipped_swiglu(Tensor x, Tensor? group_index=None, *, int dim=-1, float alpha=1.702, "
    "float limit=7.0, float bias=1.0, bool interleaved=True, int clamp_mode=0) -> Tensor"
)
def clipped_swiglu(
    x: Tensor,
    group_index: Tensor | None = None,
    *,
    dim: int = -1,
    alpha: float = 1.702,
    limit: float = 7.0,
    bias: float = 1.0,
    interleaved: bool = True,
    clamp_mode: int = 0,
) -> Tensor:
    """`gate * sigmoid(alpha * gate) * (up + bias)`, with both halves of `x` clamped to `limit`.

    `clamp_mode=1` clamps the gate after a plain SiLU instead, and has no gradient. Only the first
    `group_index.sum()` rows are computed.
    """
    return x.new_empty(halved(x, "x", dim))


@folder.backward("clipped_swiglu")
def _backward(
    grad: Tensor,
    *,
    x: Tensor,
    group_index: Tensor | None,
    dim: int,
    alpha: float,
    limit: float,
    bias: float,
    interleaved: bool,
    clamp_mode: int,
) -> dict[str, Tensor]:
    options = dim, alpha, limit, bias, interleaved, clamp_mode
    return {"x": torch.ops.cann_ops_nn.clipped_swiglu_grad.default(grad, x, group_index, *options)}
