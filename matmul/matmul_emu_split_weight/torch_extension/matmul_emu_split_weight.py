from __future__ import annotations

import torch
from torch import Tensor

from cann_ops_nn.op_builder import Folder

folder = Folder(__name__)


@folder.operator(
    "matmul_emu_split_weight(Tensor x, Tensor w_high, Tensor w_low, *, "
    "float w_low_scale=0.00390625, int y_dtype=0) -> Tensor"
)
def matmul_emu_split_weight(
    x: Tensor, w_high: Tensor, w_low: Tensor, *, w_low_scale: float = 0.00390625, y_dtype: int = 0
) -> Tensor:
    """`x @ w_high + w_low_scale * (x @ w_low)`: bfloat16 matrices in, float32 out."""
    return x.new_empty(x.shape[0], w_high.shape[1], dtype=torch.float32)
