from __future__ import annotations

import torch
from torch import Tensor

from cann_ops_nn.op_builder import Folder
from cann_ops_nn.op_builder.matmul import logical_size

folder = Folder(__name__)


@folder.operator(
    "npu_weight_quant_batchmatmul(Tensor x, Tensor weight, Tensor antiquant_scale, "
    "Tensor? antiquant_offset=None, Tensor? quant_scale=None, Tensor? quant_offset=None, "
    "Tensor? bias=None, int antiquant_group_size=0, int inner_precise=0, "
    "int? weight_dtype=None) -> Tensor"
)
def npu_weight_quant_batchmatmul(
    x: Tensor,
    weight: Tensor,
    antiquant_scale: Tensor,
    antiquant_offset: Tensor | None = None,
    quant_scale: Tensor | None = None,
    quant_offset: Tensor | None = None,
    bias: Tensor | None = None,
    antiquant_group_size: int = 0,
    inner_precise: int = 0,
    weight_dtype: int | None = None,
) -> Tensor:
    """`x @ ((weight + antiquant_offset) * antiquant_scale) + bias`, for a 16-bit `x`."""
    dtype = x.dtype if quant_scale is None else torch.int8
    return x.new_empty(x.shape[0], logical_size(weight, weight_dtype, -1), dtype=dtype)
