from __future__ import annotations

from torch import Tensor

from cann_ops_nn.op_builder import Folder

folder = Folder(__name__)


@folder.operator(
    "clipped_swiglu_grad(Tensor grad_y, Tensor x, Tensor? group_index=None, int dim=-1, "
    "float alpha=1.702, float limit=7.0, float bias=1.0, bool interleaved=True, "
    "int clamp_mode=0) -> Tensor"
)
def clipped_swiglu_grad(
    grad_y: Tensor,
    x: Tensor,
    group_index: Tensor | None = None,
    dim: int = -1,
    alpha: float = 1.702,
    limit: float = 7.0,
    bias: float = 1.0,
    interleaved: bool = True,
    clamp_mode: int = 0,
) -> Tensor:
    """The gradient of `clipped_swiglu` for `x`, with the same options."""
    return x.new_empty(x.shape)
