from __future__ import annotations

from collections.abc import Sequence

from torch import Tensor

from cann_ops_nn.op_builder import AclDtype, Folder, torch_dtype
from cann_ops_nn.op_builder.matmul import logical_size

folder = Folder(__name__)


@folder.operator(
    "transpose_quant_batch_mat_mul(Tensor x1, Tensor x2, *, int dtype, Tensor? bias=None, "
    "Tensor? x1_scale=None, Tensor? x2_scale=None, int[]? group_sizes=None, int[]? perm_x1=None, "
    "int[]? perm_x2=None, int[]? perm_y=None, int? batch_split_factor=None, int? x1_dtype=None, "
    "int? x2_dtype=None, int? x1_scale_dtype=None, int? x2_scale_dtype=None) -> Tensor"
)
def transpose_quant_batch_mat_mul(
    x1: Tensor,
    x2: Tensor,
    *,
    dtype: int,
    bias: Tensor | None = None,
    x1_scale: Tensor | None = None,
    x2_scale: Tensor | None = None,
    group_sizes: Sequence[int] | None = None,
    perm_x1: Sequence[int] | None = None,
    perm_x2: Sequence[int] | None = None,
    perm_y: Sequence[int] | None = None,
    batch_split_factor: int | None = None,
    x1_dtype: int | None = None,
    x2_dtype: int | None = None,
    x1_scale_dtype: int | None = None,
    x2_scale_dtype: int | None = None,
) -> Tensor:
    """Quantised `[M, B, K]` times `[B, K, N]`, with their scales, gives `[M, B, N]`."""
    columns = logical_size(x2, x2_dtype, (perm_x2 or (0, 1, 2))[2] - 3)
    return x1.new_empty((*x1.shape[:2], columns), dtype=torch_dtype(AclDtype(dtype)))
