from __future__ import annotations

from torch import Tensor

from cann_ops_nn.op_builder import Folder

folder = Folder(__name__)


@folder.operator("npu_convert_weight_to_int4pack(Tensor weight, int inner_k_tiles=0) -> Tensor")
def npu_convert_weight_to_int4pack(weight: Tensor, inner_k_tiles: int = 0) -> Tensor:
    """Packs each eight columns of 4-bit values into one word."""
    return weight.new_empty(*weight.shape[:-1], weight.shape[-1] // 8)
