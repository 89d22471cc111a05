"""For the Meta kernels of the quantised products: cann_ops_nn/matmul.h on symbolic shapes."""

from __future__ import annotations

import torch
from torch import Tensor

from .meta import acl_dtype


def logical_size(matrix: Tensor, code: int | None, dim: int) -> int:
    """The size along dimension -1 or -2, where `code` may say that a byte holds two elements."""
    if code is None or not acl_dtype(code, "an operand's dtype").is_4bit:
        return matrix.shape[dim]
    packed = -1 if matrix.stride(-1) == 1 else -2
    return matrix.shape[dim] * (2 if dim == packed else 1)


def product_shape(x1: Tensor, x2: Tensor, x1_dtype: int | None, x2_dtype: int | None) -> list[int]:
    batch = torch.broadcast_shapes(x1.shape[:-2], x2.shape[:-2])
    return [*batch, logical_size(x1, x1_dtype, -2), logical_size(x2, x2_dtype, -1)]
