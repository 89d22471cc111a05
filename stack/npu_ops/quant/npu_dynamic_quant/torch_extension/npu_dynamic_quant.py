from __future__ import annotations

import torch
from torch import Tensor

from cann_ops_nn.op_builder import AclDtype, Folder, acl_dtype
from cann_ops_nn.op_builder.quantized import empty_codes

folder = Folder(__name__)

# torch.quint4x2, torch_npu.int4, and the two names of the int32 that holds eight of them.
_INT4_CODES = (16, 285, 3, 259)


@folder.operator(
    "npu_dynamic_quant(Tensor input, *, Tensor? smooth_scales=None, Tensor? group_index=None, "
    'int? dst_type=None, str quant_mode="pertoken", float dst_type_max=0.) -> (Tensor, Tensor)'
)
def npu_dynamic_quant(
    input: Tensor,
    *,
    smooth_scales: Tensor | None = None,
    group_index: Tensor | None = None,
    dst_type: int | None = None,
    quant_mode: str = "pertoken",
    dst_type_max: float = 0.0,
) -> tuple[Tensor, Tensor]:
    """Symmetric quantisation of `input * smooth_scales`, by default to int8: `(y, scale)`.

    There is a float32 scale for each row, for each column or for the tensor, as `quant_mode` says.
    """
    *batch, rows, columns = input.shape
    scale_shapes = {"pertoken": [*batch, rows], "perchannel": [*batch, columns], "pertensor": [1]}
    dtype = AclDtype.INT8
    if dst_type in _INT4_CODES:
        dtype, columns = AclDtype.INT32, columns // 8
    elif dst_type is not None:
        dtype = acl_dtype(dst_type, "dst_type")
    y = empty_codes(input, [*batch, rows, columns], dtype)
    return y, input.new_empty(scale_shapes[quant_mode], dtype=torch.float32)
