from __future__ import annotations

import torch
from torch import Tensor

from cann_ops_nn.op_builder import Folder
from cann_ops_nn.op_builder.collective import check_equal, group_named, product, product_dtype

folder = Folder(__name__)


@folder.composition(
    "npu_all_gather_base_mm(Tensor self, Tensor x2, str hcom, int world_size, *, "
    "Tensor? bias=None, Tensor? x1_scale=None, Tensor? x2_scale=None, int gather_index=0, "
    "bool gather_output=True, int comm_turn=0, ScalarType? output_dtype=None, "
    "str? comm_mode=None) -> (Tensor, Tensor)"
)
def npu_all_gather_base_mm(
    self: Tensor,
    x2: Tensor,
    hcom: str,
    world_size: int,
    *,
    bias: Tensor | None = None,
    x1_scale: Tensor | None = None,
    x2_scale: Tensor | None = None,
    gather_index: int = 0,
    gather_output: bool = True,
    comm_turn: int = 0,
    output_dtype: torch.dtype | None = None,
    comm_mode: str | None = None,
) -> tuple[Tensor, Tensor]:
    """Stacks every rank's `self`. Returns the stack times `x2`, and the stack."""
    dtype = product_dtype(self, x2, world_size, x1_scale, x2_scale, output_dtype, comm_mode)
    check_equal("gather_index", gather_index, 0)
    check_equal("comm_turn", comm_turn, 0)

    def gathered(part: Tensor) -> Tensor:
        whole = part.new_empty(world_size * part.shape[0], *part.shape[1:])
        if not part.is_meta:
            group = group_named(hcom, world_size)
            torch.distributed.all_gather(
                list(whole.tensor_split(world_size)), part.contiguous(), group
            )
        return whole

    rows = gathered(self)
    if self.is_meta:
        result = self.new_empty(rows.shape[0], x2.shape[1], dtype=dtype)
    else:
        scales = None if x1_scale is None else gathered(x1_scale)
        result = product(rows, x2, bias, scales, x2_scale, dtype)
    return result, rows if gather_output else self.new_empty(0)
