from __future__ import annotations

import torch
from torch import Tensor

from cann_ops_nn.op_builder import Folder

folder = Folder(__name__)


@folder.operator(
    "npu_moe_gating_top_k_softmax(Tensor x, Tensor? finished=None, int k=1) "
    "-> (Tensor, Tensor, Tensor)"
)
def npu_moe_gating_top_k_softmax(
    x: Tensor, finished: Tensor | None = None, k: int = 1
) -> tuple[Tensor, Tensor, Tensor]:
    """The `k` greatest values of `softmax(x)`, their experts, and a number for each choice."""
    shape = (*x.shape[:-1], k)
    experts, rows = (x.new_empty(shape, dtype=torch.int32) for _ in range(2))
    return x.new_empty(shape), experts, rows
