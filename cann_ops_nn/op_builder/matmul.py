"""For the Meta kernels of the products: cann_ops_nn/matmul.h on symbolic shapes."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from .meta import acl_dtype


def logical_size(matrix: Tensor, code: int | None, dim: int) -> int:
    """The size along dimension -1 or -2. `code` may name a 4-bit type, and int32 holds int4."""
    is_4bit = code is not None and acl_dtype(code, "an operand's dtype").is_4bit
    if not is_4bit and matrix.dtype != torch.int32:
        return matrix.shape[dim]
    packed = -2 if matrix.stride(-1) != 1 and matrix.stride(-2) == 1 else -1
    return matrix.shape[dim] * (2 * matrix.element_size() if dim == packed else 1)


def product_shape(x1: Tensor, x2: Tensor, x1_dtype: int | None, x2_dtype: int | None) -> list[int]:
    batch = torch.broadcast_shapes(x1.shape[:-2], x2.shape[:-2])
    return [*batch, logical_size(x1, x1_dtype, -2), logical_size(x2, x2_dtype, -1)]


def transposed_product(
    x1: Tensor,
    x2: Tensor,
    scale: Tensor | None,
    perm_x1: Sequence[int],
    perm_x2: Sequence[int] | None,
    factor: int | None,
) -> Tensor:
    """The result of `aclnnTransposeBatchMatMul`."""
    rows, batch, columns = x1.shape[perm_x1[1]], x2.shape[0], x2.shape[(perm_x2 or (0, 1, 2))[2]]
    if scale is not None:
        return x1.new_empty(rows, 1, batch * columns, dtype=torch.int8)
    if factor is not None and factor > 1:
        return x1.new_empty(factor, rows, batch // factor * columns)
    return x1.new_empty(rows, batch, columns)
