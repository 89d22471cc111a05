from __future__ import annotations

import torch
from torch import Tensor

from cann_ops_nn.op_builder import Folder

folder = Folder(__name__)


@folder.operator(
    "npu_scatter_nd_update_(Tensor(a!) self, Tensor indices, Tensor updates) -> Tensor(a!)"
)
def npu_scatter_nd_update_(self: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """`self[indices[..., 0], indices[..., 1], ...] = updates`. Returns `self`."""
    return self


folder.returns_argument("npu_scatter_nd_update_", "self")


@folder.composition("npu_scatter_nd_update(Tensor self, Tensor indices, Tensor updates) -> Tensor")
def npu_scatter_nd_update(self: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """`npu_scatter_nd_update_` on a copy of `self`."""
    copy = self.clone(memory_format=torch.contiguous_format)
    return npu_scatter_nd_update_(copy, indices, updates)
