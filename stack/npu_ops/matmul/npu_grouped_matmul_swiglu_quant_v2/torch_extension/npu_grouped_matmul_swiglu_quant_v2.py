from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from cann_ops_nn.op_builder import AclDtype, Folder, acl_dtype, torch_dtype
from cann_ops_nn.op_builder.matmul import logical_size

folder = Folder(__name__)


@folder.operator(
    "npu_grouped_matmul_swiglu_quant_v2(Tensor x, Tensor[] weight, Tensor[] weight_scale, "
    "Tensor x_scale, Tensor group_list, *, Tensor? smooth_scale=None, "
    "Tensor[]? weight_assist_matrix=None, Tensor? bias=None, int? dequant_mode=0, "
    "int? dequant_dtype=0, int? quant_mode=0, int? quant_dtype=1, int? group_list_type=0, "
    "int[]? tuning_config=None, int? x_dtype=None, int? weight_dtype=None, "
    "int? weight_scale_dtype=None, int? x_scale_dtype=None) -> (Tensor, Tensor)"
)
def npu_grouped_matmul_swiglu_quant_v2(
    x: Tensor,
    weight: Sequence[Tensor],
    weight_scale: Sequence[Tensor],
    x_scale: Tensor,
    group_list: Tensor,
    *,
    smooth_scale: Tensor | None = None,
    weight_assist_matrix: Sequence[Tensor] | None = None,
    bias: Tensor | None = None,
    dequant_mode: int | None = 0,
    dequant_dtype: int | None = 0,
    quant_mode: int | None = 0,
    quant_dtype: int | None = 1,
    group_list_type: int | None = 0,
    tuning_config: Sequence[int] | None = None,
    x_dtype: int | None = None,
    weight_dtype: int | None = None,
    weight_scale_dtype: int | None = None,
    x_scale_dtype: int | None = None,
) -> tuple[Tensor, Tensor]:
    """A quantised product for each group of rows, then SwiGLU, then quantisation."""
    rows, width = logical_size(x, x_dtype, -2), logical_size(weight[0], weight_dtype, -1) // 2
    dtype = AclDtype.INT8 if quant_dtype is None else acl_dtype(quant_dtype, "quant_dtype")
    y = x.new_empty(rows, width // 2 if dtype.is_4bit else width, dtype=torch_dtype(dtype))
    if quant_mode == 2:
        return y, x.new_empty(rows, width // 64, 2, dtype=torch.uint8)
    return y, x.new_empty(rows, dtype=torch.float32)
