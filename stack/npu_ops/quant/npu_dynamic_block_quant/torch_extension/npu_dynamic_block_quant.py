from __future__ import annotations

import torch
from torch import Tensor

from cann_ops_nn.op_builder import Folder, acl_dtype
from cann_ops_nn.op_builder.quantized import empty_codes

folder = Folder(__name__)


@folder.operator(
    'npu_dynamic_block_quant(Tensor x, *, float min_scale=0.0, str round_mode="rint", '
    "int dst_type=1, int row_block_size=1, int col_block_size=128, float dst_type_max=0.0) "
    "-> (Tensor y, Tensor scale)"
)
def npu_dynamic_block_quant(
    x: Tensor,
    *,
    min_scale: float = 0.0,
    round_mode: str = "rint",
    dst_type: int = 1,
    row_block_size: int = 1,
    col_block_size: int = 128,
    dst_type_max: float = 0.0,
) -> tuple[Tensor, Tensor]:
    """Symmetric quantisation with a float32 scale for each block, by default to int8."""
    *batch, rows, columns = x.shape
    down = (rows + row_block_size - 1) // row_block_size
    across = (columns + col_block_size - 1) // col_block_size
    y = empty_codes(x, x.shape, acl_dtype(dst_type, "dst_type"))
    return y, x.new_empty([*batch, down, across], dtype=torch.float32)
