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
    'npu_dynamic_mx_quant(Tensor input, *, int axis=-1, str round_mode="rint", int '
    "dst_type=296, int block_size=32, int? scale_alg=0, float dst_type_max=0., float "
    "max_low_bound=0.) -> (Tensor, Tensor)"
)
def npu_dynamic_mx_quant(
    input: Tensor,
    *,
    axis: int = -1,
    round_mode: str = "rint",
    dst_type: int = 296,
    block_size: int = 32,
    scale_alg: int | None = 0,
    dst_type_max: float = 0.0,
    max_low_bound: float = 0.0,
) -> tuple[Tensor, Tensor]:
    """MX quantisation along `axis`: the FP8 or packed FP4 elements, and their uint8 scales."""
    y = empty_codes(input, input.shape, mx_dtype(dst_type, input, "input"))
    return y, empty_scale_bytes(input, mx_scale_shape(input.shape, axis, block_size))
