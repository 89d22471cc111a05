from __future__ import annotations

from collections.abc import Sequence

from torch import Tensor

from cann_ops_nn.op_builder import Folder
from cann_ops_nn.op_builder.matmul import transposed_product

folder = Folder(__name__)


@folder.operator(
    "npu_transpose_batchmatmul(Tensor input, Tensor weight, *, Tensor? bias=None, "
    "Tensor? scale=None, int[]? perm_x1=None, int[]? perm_x2=None, int[]? perm_y=None, "
    "int? batch_split_factor=1) -> Tensor"
)
def npu_transpose_batchmatmul(
    input: Tensor,
    weight: Tensor,
    *,
    bias: Tensor | None = None,
    scale: Tensor | None = None,
    perm_x1: Sequence[int] | None = None,
    perm_x2: Sequence[int] | None = None,
    perm_y: Sequence[int] | None = None,
    batch_split_factor: int | None = 1,
) -> Tensor:
    """`[B, M, K]` times `[B, K, N]` gives `[M, B, N]`."""
    return transposed_product(
        input, weight, scale, perm_x1 or (0, 1, 2), perm_x2, batch_split_factor
    )
