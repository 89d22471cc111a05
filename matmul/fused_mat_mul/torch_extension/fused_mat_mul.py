from __future__ import annotations

import torch
from torch import Tensor

from cann_ops_nn.op_builder import Folder

folder = Folder(__name__)


@folder.operator(
    "fused_matmul(Tensor x, Tensor x2, *, Tensor? bias=None, Tensor? x3=None, Scalar? alpha=None, "
    'Scalar? beta=None, str fused_op_type="") -> Tensor'
)
def fused_matmul(
    x: Tensor,
    x2: Tensor,
    *,
    bias: Tensor | None = None,
    x3: Tensor | None = None,
    alpha: float | None = None,
    beta: float | None = None,
    fused_op_type: str = "",
) -> Tensor:
    """`x @ x2 + bias`, followed by the element-wise step that `fused_op_type` names."""
    dtype = torch.float32 if fused_op_type == "16cast32" else x.dtype
    return x.new_empty((*x.shape[:-1], x2.shape[-1]), dtype=dtype)
