from __future__ import annotations

from torch import Tensor

from cann_ops_nn.op_builder import Folder
from cann_ops_nn.op_builder.quantized import (
    empty_codes,
    empty_scale_bytes,
    mx_dtype,
    mx_scale_shape,
)

folder = Folder(__name__)


@folder.operator(
    'npu_dynamic_block_mx_quant(Tensor input, *, str round_mode="rint", int dst_type=296, '
    "int scale_alg=0, float dst_type_max=0.0) -> (Tensor, Tensor, Tensor)"
)
def npu_dynamic_block_mx_quant(
    input: Tensor,
    *,
    round_mode: str = "rint",
    dst_type: int = 296,
    scale_alg: int = 0,
    dst_type_max: float = 0.0,
) -> tuple[Tensor, Tensor, Tensor]:
    """MX elements with a scale for each tile of 32 by 32, laid out for axis -1 and for axis -2."""
    y = empty_codes(input, input.shape, mx_dtype(dst_type, input, "input"))
    scale1, scale2 = (empty_scale_bytes(input, mx_scale_shape(input.shape, d)) for d in (-1, -2))
    return y, scale1, scale2
