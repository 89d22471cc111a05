from __future__ import annotations

import torch
from torch import Tensor

from cann_ops_nn.op_builder import Folder

folder = Folder(__name__)


@folder.operator(
    "npu_trans_quant_param(Tensor scale, Tensor? offset=None, int? round_mode=0) -> Tensor"
)
def npu_trans_quant_param(
    scale: Tensor, offset: Tensor | None = None, round_mode: int | None = 0
) -> Tensor:
    """Packs float32 scales and offsets into the int64 scales that quantised products take."""
    if offset is not None and offset.dim() == scale.dim() == 1:
        return scale.new_empty(torch.sym_max(scale.shape[0], offset.shape[0]), dtype=torch.int64)
    return scale.new_empty(scale.shape, dtype=torch.int64)
