from __future__ import annotations

from torch import Tensor

from cann_ops_nn.op_builder import AclDtype, Folder, acl_dtype
from cann_ops_nn.op_builder.quantized import (
    empty_codes,
    empty_scale_bytes,
    mx_scale_shape,
)

folder = Folder(__name__)


@folder.operator(
    "cla_gate_quant(Tensor global_attn, Tensor local_attn, Tensor global_gate_logits, Tensor "
    'local_gate_logits, *, int? dst_type=None, str round_mode="rint", int scale_alg=1, str '
    'input_attn_layout="TND", bool dual_axis_flag=False) -> (Tensor, Tensor, Tensor, Tensor)'
)
def cla_gate_quant(
    global_attn: Tensor,
    local_attn: Tensor,
    global_gate_logits: Tensor,
    local_gate_logits: Tensor,
    *,
    dst_type: int | None = None,
    round_mode: str = "rint",
    scale_alg: int = 1,
    input_attn_layout: str = "TND",
    dual_axis_flag: bool = False,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Two attention outputs, blended by a sigmoid gate for each head, as MX blocks.

    Returns `row_data`, `row_scale`, `col_data` and `col_scale`. The last two are empty without
    `dual_axis_flag`.
    """
    like = global_attn
    shape = [like.shape[0], like.shape[1] * like.shape[2]]
    dtype = AclDtype.FLOAT8_E4M3FN if dst_type is None else acl_dtype(dst_type, "dst_type")
    return (
        empty_codes(like, shape, dtype),
        empty_scale_bytes(like, mx_scale_shape(shape, 1)),
        empty_codes(like, shape if dual_axis_flag else [0], dtype),
        empty_scale_bytes(like, mx_scale_shape(shape, 0) if dual_axis_flag else [0]),
    )
