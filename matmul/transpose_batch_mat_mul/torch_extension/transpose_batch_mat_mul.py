from __future__ import annotations

from collections.abc import Sequence

from torch import Tensor

from cann_ops_nn.op_builder import Folder
from cann_ops_nn.op_builder.matmul import transposed_product

folder = Folder(__name__)


@folder.operator(
    "transpose_batch_mat_mul(Tensor x1, Tensor x2, *, Tensor? bias=None, Tensor? scale=None, "
    "int[]? perm_x1=None, int[]? perm_x2=None, int[]? perm_y=None, bool enable_hf32=False, "
    "int? batch_split_factor=None) -> Tensor"
)
def transpose_batch_mat_mul(
    x1: Tensor,
    x2: Tensor,
    *,
    bias: Tensor | None = None,
    scale: Tensor | None = None,
    perm_x1: Sequence[int] | None = None,
    perm_x2: Sequence[int] | None = None,
    perm_y: Sequence[int] | None = None,
    enable_hf32: bool = False,
    batch_split_factor: int | None = None,
) -> Tensor:
    """`[M, B, K]` times `[B, K, N]` gives `[M, B, N]`."""
    return transposed_product(x1, x2, scale, perm_x1 or (1, 0, 2), perm_x2, batch_split_factor)
