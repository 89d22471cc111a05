from __future__ import annotations

import torch
from torch import Tensor

from cann_ops_nn.op_builder import Folder

folder = Folder(__name__)

_INT4, _FP4 = 16, 296


@folder.operator(
    "flat_quant(Tensor x, Tensor kronecker_p1, Tensor kronecker_p2, float clip_ratio=1.0, "
    "int dst_dtype=16, float dst_type_max=0.0, Tensor? group_list=None, int group_list_type=0) "
    "-> (Tensor out, Tensor quant_scale)"
)
def flat_quant(
    x: Tensor,
    kronecker_p1: Tensor,
    kronecker_p2: Tensor,
    clip_ratio: float = 1.0,
    dst_dtype: int = _INT4,
    dst_type_max: float = 0.0,
    group_list: Tensor | None = None,
    group_list_type: int = 0,
) -> tuple[Tensor, Tensor]:
    """`kronecker_p1 @ x[m] @ kronecker_p2` for each token, as int4 or MX FP4, and the scales."""
    tokens, rows, columns = x.shape[:3]
    if dst_dtype == _INT4:
        out = x.new_empty(tokens, rows, columns // 8, dtype=torch.int32)
        return out, x.new_empty(tokens, dtype=torch.float32)
    out = x.new_empty(tokens, rows * columns // 2, dtype=torch.uint8)
    return out, out.new_empty(tokens, (rows * columns + 63) // 64, 2)
