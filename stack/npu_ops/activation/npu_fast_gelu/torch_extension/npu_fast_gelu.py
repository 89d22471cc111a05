from __future__ import annotations

import torch
from torch import Tensor

from cann_ops_nn.op_builder import Folder

folder = Folder(__name__)


@folder.operator("npu_fast_gelu(Tensor self) -> Tensor")
def npu_fast_gelu(self: Tensor) -> Tensor:
    """`self * sigmoid(1.702 * self)`."""
    return self.new_empty(self.shape)


@folder.operator("npu_fast_gelu_backward(Tensor grad, Tensor self) -> Tensor")
def npu_fast_gelu_backward(grad: Tensor, self: Tensor) -> Tensor:
    """The gradient of `npu_fast_gelu`."""
    return self.new_empty(self.shape)


@folder.backward("npu_fast_gelu")
def _backward(grad: Tensor, *, self: Tensor) -> dict[str, Tensor]:
    return {"self": torch.ops.npu.npu_fast_gelu_backward.default(grad, self)}
