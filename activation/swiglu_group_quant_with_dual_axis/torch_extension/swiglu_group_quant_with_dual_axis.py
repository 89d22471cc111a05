from __future__ import annotations

from torch import Tensor

from cann_ops_nn.op_builder import AclDtype, Folder, halved
from cann_ops_nn.op_builder.quantized import (
    column_scale_shape,
    empty_codes,
    empty_scales,
    mx_scale_shape,
)

folder = Folder(__name__)


@folder.operator(
    "swiglu_group_quant_with_dual_axis(Tensor x, Tensor? weight=None, Tensor? "
    "group_index=None, *, int dst_type=292, int quant_mode=1, float clamp_limit=-1.0, bool "
    "output_origin=False, float alpha=1.0, float bias=0.0) -> (Tensor, Tensor, Tensor, "
    "Tensor, Tensor)"
)
def swiglu_group_quant_with_dual_axis(
    x: Tensor,
    weight: Tensor | None = None,
    group_index: Tensor | None = None,
    *,
    dst_type: int = 292,
    quant_mode: int = 1,
    clamp_limit: float = -1.0,
    output_origin: bool = False,
    alpha: float = 1.0,
    bias: float = 0.0,
) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
    """A clipped and weighted SwiGLU, as MX FP8 along the rows and down the columns of each group.

    Returns `y1`, `mxscale1`, `y2`, `mxscale2` and `y_origin`. `group_index` holds running totals.
    """
    shape = halved(x, "x")
    dtype = AclDtype.FLOAT8_E5M2 if dst_type in (35, 291) else AclDtype.FLOAT8_E4M3FN
    return (
        empty_codes(x, shape, dtype),
        empty_scales(x, mx_scale_shape(shape, 1)),
        empty_codes(x, shape, dtype),
        empty_scales(x, column_scale_shape(shape, group_index)),
        x.new_empty(shape if output_origin else [0]),
    )
