from __future__ import annotations

import torch
from torch import Tensor

from cann_ops_nn.op_builder import Folder

folder = Folder(__name__)


@folder.composition(
    "npu_clipped_swiglu(Tensor x, *, Tensor? group_index=None, int dim=-1, float alpha=1.702, "
    "float limit=7.0, float bias=1.0, bool interleaved=True) -> Tensor"
)
def npu_clipped_swiglu(
    x: Tensor,
    *,
    group_index: Tensor | None = None,
    dim: int = -1,
    alpha: float = 1.702,
    limit: float = 7.0,
    bias: float = 1.0,
    interleaved: bool = True,
) -> Tensor:
    """`gate * sigmoid(alpha * gate) * (up + bias)`, with both halves of `x` clamped to `limit`."""
    return torch.ops.cann_ops_nn.clipped_swiglu.default(
        x, group_index, dim=dim, alpha=alpha, limit=limit, bias=bias, interleaved=interleaved
    )
