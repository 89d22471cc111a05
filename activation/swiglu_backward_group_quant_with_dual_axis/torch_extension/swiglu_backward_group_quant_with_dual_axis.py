from __future__ import annotations

from torch import Tensor

from cann_ops_nn.op_builder import AclDtype, Folder
from cann_ops_nn.op_builder.quantized import (
    column_scale_shape,
    empty_codes,
    empty_scales,
    mx_scale_shape,
)

folder = Folder(__name__)


@folder.operator(
    "swiglu_backward_group_quant_with_dual_axis(Tensor grad_y, Tensor x, *, Tensor? "
    "weight=None, Tensor? y_origin=None, Tensor? group_index=None, float clamp_limit=-1.0, "
    "float alpha=1.0, float bias=0.0, int quant_mode=1, int dst_type=36) -> Tensor[]"
)
def swiglu_backward_group_quant_with_dual_axis(
    grad_y: Tensor,
    x: Tensor,
    *,
    weight: Tensor | None = None,
    y_origin: Tensor | None = None,
    group_index: Tensor | None = None,
    clamp_limit: float = -1.0,
    alpha: float = 1.0,
    bias: float = 0.0,
    quant_mode: int = 1,
    dst_type: int = 36,
) -> list[Tensor]:
    """The gradient of `x` in `swiglu_group_quant_with_dual_axis`, as MX FP8 along both axes.

    Returns `[y1, scale1, y2, scale2]`, and with `weight` also its gradient.
    """
    results = [
        empty_codes(x, x.shape, AclDtype(dst_type)),
        empty_scales(x, mx_scale_shape(x.shape, 1)),
        empty_codes(x, x.shape, AclDtype(dst_type)),
        empty_scales(x, column_scale_shape(x.shape, group_index)),
    ]
    return results if weight is None else [*results, weight.new_empty(weight.shape)]
