from __future__ import annotations

from torch import Tensor

from cann_ops_nn.op_builder import Folder

folder = Folder(__name__)


@folder.operator("npu_interleave_rope(Tensor x, Tensor cos, Tensor sin) -> Tensor")
def npu_interleave_rope(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """`cat(a, b) * cos + cat(-b, a) * sin`, for the even elements a and the odd ones b of `x`."""
    return x.new_empty(x.shape)
