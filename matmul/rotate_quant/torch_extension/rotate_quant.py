from __future__ import annotations

import torch
from torch import Tensor

from cann_ops_nn.op_builder import AclDtype, Folder, acl_dtype
from cann_ops_nn.op_builder.quantized import (
    empty_codes,
    empty_scales,
    mx_scale_shape,
)

folder = Folder(__name__)

_QUINT4X2 = 16


@folder.operator(
    "rotate_quant(Tensor x, Tensor rotation, *, Tensor? alpha=None, int? dst_dtype=None, int?"
    ' axis=-1, str? round_mode="rint", int? scale_alg=0, float? dst_type_max=0.0, bool? '
    "transpose_y=False, Tensor? group_list=None, int group_list_type=0) -> (Tensor y, Tensor "
    "scale)"
)
def rotate_quant(
    x: Tensor,
    rotation: Tensor,
    *,
    alpha: Tensor | None = None,
    dst_dtype: int | None = None,
    axis: int | None = -1,
    round_mode: str | None = "rint",
    scale_alg: int | None = 0,
    dst_type_max: float | None = 0.0,
    transpose_y: bool | None = False,
    group_list: Tensor | None = None,
    group_list_type: int = 0,
) -> tuple[Tensor, Tensor]:
    """Each run of `K` elements of a row times a `[K, K]` rotation, quantised: `(y, scale)`.

    Integers, by default int8, get a float32 scale for each row. FP8 and FP4 get MX blocks.
    """
    if dst_dtype == _QUINT4X2:
        y = x.new_empty((x.shape[0], x.shape[-1] // 8), dtype=torch.int32)
    else:
        dtype = AclDtype.INT8 if dst_dtype is None else acl_dtype(dst_dtype, "dst_dtype")
        y = empty_codes(x, x.shape, dtype)
    if y.dtype in (torch.int8, torch.int32):
        return y, x.new_empty(x.shape[0], dtype=torch.float32)
    return y, empty_scales(x, mx_scale_shape(x.shape, -1))
