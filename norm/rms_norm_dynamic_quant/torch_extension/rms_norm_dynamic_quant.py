from __future__ import annotations

import torch
from torch import Tensor

from cann_ops_nn.op_builder import Folder

folder = Folder(__name__)


@folder.operator(
    "rms_norm_dynamic_quant(Tensor x, Tensor gamma, Tensor? smooth_scales=None, Tensor? "
    "beta=None, float epsilon=1e-6, int dst_type=2) -> (Tensor y, Tensor scale)"
)
def rms_norm_dynamic_quant(
    x: Tensor,
    gamma: Tensor,
    smooth_scales: Tensor | None = None,
    beta: Tensor | None = None,
    epsilon: float = 1e-6,
    dst_type: int = 2,
) -> tuple[Tensor, Tensor]:
    """`(rms_norm(x) * gamma + beta) * smooth_scales` as int8, with a float32 scale for each row."""
    return x.new_empty(x.shape, dtype=torch.int8), x.new_empty(x.shape[:-1], dtype=torch.float32)
