from __future__ import annotations

from torch import Tensor

from cann_ops_nn.op_builder import Folder, acl_dtype
from cann_ops_nn.op_builder.quantized import (
    empty_codes,
    empty_scale_bytes,
    grouped_scale_shape,
    mx_scale_shape,
)

folder = Folder(__name__)


@folder.operator(
    "grouped_dynamic_mx_quant_with_dual_axis(Tensor x, Tensor group_index, *, str "
    'round_mode="rint", int scale_alg=1, int dst_type=24, float dst_type_max=0) -> (Tensor, '
    "Tensor, Tensor, Tensor)"
)
def grouped_dynamic_mx_quant_with_dual_axis(
    x: Tensor,
    group_index: Tensor,
    *,
    round_mode: str = "rint",
    scale_alg: int = 1,
    dst_type: int = 24,
    dst_type_max: float = 0.0,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """MX FP8 along the rows, and down the columns of each group: `(y1, mxscale1, y2, mxscale2)`.

    `group_index` holds running totals of rows. `dst_type` is a torch FP8 dtype.
    """
    scale2 = empty_scale_bytes(x, grouped_scale_shape(x, group_index))
    y1, y2 = (empty_codes(x, x.shape, acl_dtype(dst_type, "dst_type")) for _ in range(2))
    return y1, empty_scale_bytes(x, mx_scale_shape(x.shape, 1)), y2, scale2
