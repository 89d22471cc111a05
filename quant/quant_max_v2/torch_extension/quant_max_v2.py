from __future__ import annotations

import torch
from torch import Tensor

from cann_ops_nn.op_builder import AclDtype, Folder
from cann_ops_nn.op_builder.quantized import (
    empty_codes,
)

folder = Folder(__name__)


@folder.operator(
    "quant_max(Tensor x, Tensor? scale=None, Tensor? group_list=None, *, str round_mode, int "
    "dst_type, float dst_type_max=15.0) -> (Tensor y, Tensor? y_scale, Tensor amax)"
)
def quant_max(
    x: Tensor,
    scale: Tensor | None = None,
    group_list: Tensor | None = None,
    *,
    round_mode: str,
    dst_type: int,
    dst_type_max: float = 15.0,
) -> tuple[Tensor, Tensor, Tensor]:
    """A cast to an 8-bit float with a scale for each group of rows: `(y, y_scale, amax)`.

    `scale` multiplies `x`. Without it, each group's greatest magnitude `amax` chooses one.
    """
    groups = 1 if group_list is None else group_list.numel()
    y_scale = x.new_empty(groups if scale is None else 0, dtype=torch.float32)
    return empty_codes(x, x.shape, AclDtype(dst_type)), y_scale, x.new_empty(groups)


quant_max_v2 = quant_max
