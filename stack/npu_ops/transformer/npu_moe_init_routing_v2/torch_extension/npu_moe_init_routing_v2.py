from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from cann_ops_nn.op_builder import Folder
from cann_ops_nn.op_builder.quantized import empty_scales

folder = Folder(__name__)


_QUANTIZED = {0: torch.int8, 1: torch.int8, 2: torch.float8_e5m2, 3: torch.float8_e4m3fn}


@folder.operator(
    "npu_moe_init_routing_v2(Tensor x, Tensor expert_idx, *, Tensor? scale=None, "
    "Tensor? offset=None, int active_num=-1, int expert_capacity=-1, int expert_num=-1, "
    "int drop_pad_mode=0, int expert_tokens_num_type=0, bool expert_tokens_num_flag=False, "
    "int quant_mode=-1, int[2] active_expert_range=[], int row_idx_type=0, int? x_dtype=None) "
    "-> (Tensor, Tensor, Tensor, Tensor)"
)
def npu_moe_init_routing_v2(
    x: Tensor,
    expert_idx: Tensor,
    *,
    scale: Tensor | None = None,
    offset: Tensor | None = None,
    active_num: int = -1,
    expert_capacity: int = -1,
    expert_num: int = -1,
    drop_pad_mode: int = 0,
    expert_tokens_num_type: int = 0,
    expert_tokens_num_flag: bool = False,
    quant_mode: int = -1,
    active_expert_range: Sequence[int] = (),
    row_idx_type: int = 0,
    x_dtype: int | None = None,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """A row for each token and each of its experts, grouped by expert, and perhaps quantised.

    Also returns where each row is, how many rows each expert has, and the rows' scales.
    """
    slots, width = expert_idx.numel(), x.shape[1]
    if drop_pad_mode == 1:
        rows = expert_num * expert_capacity
        shape = [expert_num, expert_capacity, width]
    else:
        rows = torch.sym_min(active_num, slots) if active_num > 0 else slots
        shape = [rows, width]
    if quant_mode >= 2:
        scales = empty_scales(x, [rows, (width + 63) // 64 * 2])
    else:
        scales = x.new_empty(rows, dtype=torch.float32)
    first, end = active_expert_range or (0, expert_num)
    counts = [expert_num, 2] if expert_tokens_num_type == 2 else [end - first]
    return (
        x.new_empty(shape, dtype=_QUANTIZED.get(quant_mode, x.dtype)),
        x.new_empty(slots, dtype=torch.int32),
        x.new_empty(counts, dtype=torch.int64),
        scales,
    )
