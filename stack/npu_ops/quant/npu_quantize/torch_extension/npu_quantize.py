from __future__ import annotations

import torch
from torch import Tensor

from cann_ops_nn.op_builder import Folder, acl_dtype, torch_dtype

folder = Folder(__name__)


# The numbers of torch.qint8, quint8, qint32 and quint4x2, and the plain types that hold them.
_PLAIN = {12: torch.int8, 13: torch.uint8, 14: torch.int32, 16: torch.int32}


@folder.operator(
    "npu_quantize(Tensor self, Tensor scales, Tensor? zero_points, int dtype, int axis=1, "
    "bool div_mode=True) -> Tensor"
)
def npu_quantize(
    self: Tensor,
    scales: Tensor,
    zero_points: Tensor | None,
    dtype: int,
    axis: int = 1,
    div_mode: bool = True,
) -> Tensor:
    """`round(self / scales + zero_points)` as `dtype`. Without `div_mode` the scales multiply."""
    plain = _PLAIN.get(dtype) or torch_dtype(acl_dtype(dtype, "dtype"))
    per_element = 8 if plain == torch.int32 and not div_mode else 1
    return self.new_empty((*self.shape[:-1], self.shape[-1] // per_element), dtype=plain)
