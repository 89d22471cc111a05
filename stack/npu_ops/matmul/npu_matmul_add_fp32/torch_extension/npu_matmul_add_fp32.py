from __future__ import annotations

from torch import Tensor

from cann_ops_nn.op_builder import Folder

folder = Folder(__name__)


@folder.operator("atb::_npu_matmul_add_fp32(Tensor x, Tensor weight, Tensor(a!) C) -> ()")
def _npu_matmul_add_fp32(x: Tensor, weight: Tensor, C: Tensor) -> None:
    """`C += x.mT @ weight`, for 16-bit operands and a float32 `C`."""
