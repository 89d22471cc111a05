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
    'npu_dynamic_mx_quant_with_dual_axis(Tensor input, *, str round_mode="rint", int '
    "dst_type=296, int scale_alg=0, float? dst_type_max=0.) -> (Tensor, Tensor, Tensor, Tensor)"
)
def npu_dynamic_mx_quant_with_dual_axis(
    input: Tensor,
    *,
    round_mode: str = "rint",
    dst_type: int = 296,
    scale_alg: int = 0,
    dst_type_max: float | None = 0.0,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """What `npu_dynamic_mx_quant` gives for axis -1 and then for axis -2, in one pass."""
    dtype = mx_dtype(dst_type, input, "input")
    y1, y2 = (empty_codes(input, input.shape, dtype) for _ in range(2))
    scale1, scale2 = (empty_scale_bytes(input, mx_scale_shape(input.shape, d)) for d in (-1, -2))
    return y1, scale1, y2, scale2
