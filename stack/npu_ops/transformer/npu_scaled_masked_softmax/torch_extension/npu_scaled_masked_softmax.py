from __future__ import annotations

import torch
from torch import Tensor

from cann_ops_nn.op_builder import Folder

folder = Folder(__name__)


@folder.operator(
    "npu_scaled_masked_softmax(Tensor x, Tensor mask, Scalar scale=1, bool fixed_triu_mask=False) "
    "-> Tensor"
)
def npu_scaled_masked_softmax(
    x: Tensor, mask: Tensor, scale: float = 1, fixed_triu_mask: bool = False
) -> Tensor:
    """`softmax(where(mask, -10000, x * scale))` along the last axis."""
    return x.new_empty(x.shape)


@folder.operator(
    "npu_scaled_masked_softmax_backward(Tensor y_grad, Tensor y, Tensor mask, Scalar scale, "
    "bool fixed_triu_mask) -> Tensor"
)
def npu_scaled_masked_softmax_backward(
    y_grad: Tensor, y: Tensor, mask: Tensor, scale: float, fixed_triu_mask: bool
) -> Tensor:
    """The gradient of `npu_scaled_masked_softmax` for `x`."""
    return y.new_empty(y.shape)


@folder.backward("npu_scaled_masked_softmax", results=("y",))
def _backward(grad: Tensor, *, y: Tensor, mask: Tensor, scale: float) -> dict[str, Tensor]:
    backward = torch.ops.npu.npu_scaled_masked_softmax_backward.default
    return {"x": backward(grad, y, mask, scale, False)}
