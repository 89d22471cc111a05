from __future__ import annotations

import torch
from torch import Tensor

from cann_ops_nn.op_builder import Folder, check
from cann_ops_nn.op_builder.collective import check_equal, group_named, product, product_dtype

folder = Folder(__name__)


@folder.composition(
    "npu_mm_reduce_scatter_base(Tensor self, Tensor x2, str hcom, int world_size, *, "
    "str reduce_op='sum', Tensor? bias=None, Tensor? x1_scale=None, Tensor? x2_scale=None, "
    "int comm_turn=0, ScalarType? output_dtype=None, str? comm_mode=None) -> Tensor"
)
def npu_mm_reduce_scatter_base(
    self: Tensor,
    x2: Tensor,
    hcom: str,
    world_size: int,
    *,
    reduce_op: str = "sum",
    bias: Tensor | None = None,
    x1_scale: Tensor | None = None,
    x2_scale: Tensor | None = None,
    comm_turn: int = 0,
    output_dtype: torch.dtype | None = None,
    comm_mode: str | None = None,
) -> Tensor:
    """This rank's share of the rows of `self @ x2`, summed over all ranks."""
    dtype = product_dtype(self, x2, world_size, x1_scale, x2_scale, output_dtype, comm_mode)
    check_equal("reduce_op", reduce_op, "sum")
    check_equal("comm_turn", comm_turn, 0)
    rows = self.shape[0]
    check(
        rows % world_size == 0, lambda: f"self has {rows} rows, but {world_size} ranks share them"
    )
    result = self.new_empty(rows // world_size, x2.shape[1], dtype=dtype)
    if not self.is_meta:
        parts = product(self, x2, bias, x1_scale, x2_scale, dtype).tensor_split(world_size)
        torch.distributed.reduce_scatter(result, list(parts), group=group_named(hcom, world_size))
    return result
