"""For the quantisers: the outputs of cann_ops_nn/quantized.h on symbolic shapes."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from cann_toolkit._dtypes import AclDtype

from .meta import acl_dtype, halved, torch_dtype

FP8 = (AclDtype.FLOAT8_E4M3FN, AclDtype.FLOAT8_E5M2)
FP4 = (AclDtype.FLOAT4_E2M1, AclDtype.FLOAT4_E1M2)


def empty_codes(like: Tensor, shape: Sequence[int], dtype: AclDtype) -> Tensor:
    last = shape[-1] // 2 if dtype.is_4bit else shape[-1]
    return like.new_empty([*shape[:-1], last], dtype=torch_dtype(dtype))


def mx_scale_shape(shape: Sequence[int], dim: int, block_size: int = 32) -> list[int]:
    pairs = list(shape)
    pairs[dim] = (shape[dim] + 2 * block_size - 1) // (2 * block_size)
    return [*pairs, 2]


def column_scale_shape(shape: Sequence[int], group_index: Tensor | None) -> list[int]:
    if group_index is None:
        return mx_scale_shape(shape, 0)
    return [shape[0] // 64 + group_index.numel(), shape[1], 2]


def grouped_scale_shape(x: Tensor, group_index: Tensor) -> list[int]:
    return column_scale_shape(x.shape, group_index)


def empty_scales(like: Tensor, shape: Sequence[int]) -> Tensor:
    return empty_codes(like, shape, AclDtype.FLOAT8_E8M0)


def empty_scale_bytes(like: Tensor, shape: Sequence[int]) -> Tensor:
    return like.new_empty(shape, dtype=torch.uint8)


def mx_dtype(dst_type: int, x: Tensor, name: str) -> AclDtype:
    dtype = acl_dtype(dst_type, "dst_type")
    if dtype in FP4:
        halved(x, name)
    return dtype
