"""DTensor's rules for `matmul` and its gradient.

A card runs matmul whole, so torch_npu has these rules, and other packages look them up. Here torch
mostly turns a matmul into mm or bmm before DTensor sees it.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import torch
from torch.distributed.tensor import Partial, Placement, Replicate, Shard
from torch.distributed.tensor.experimental import register_sharding

_Split = tuple[Placement, Placement, Placement]  # Of the result, and of the two operands.


def _splits(left: Any, right: Any) -> Iterator[_Split]:
    """The ways to share a product among the ranks of one dimension of the mesh."""
    shapes = list(left.shape), list(right.shape)
    left_rank, right_rank = map(len, shapes)
    batch_rank = max(left_rank, right_rank, 2) - 2
    has_rows, has_columns = left_rank > 1, right_rank > 1
    yield Replicate(), Replicate(), Replicate()
    yield Partial(), Shard(left_rank - 1), Shard(max(0, right_rank - 2))
    if has_rows:
        yield Shard(batch_rank), Shard(left_rank - 2), Replicate()
    if has_columns:
        yield Shard(batch_rank + has_rows), Replicate(), Shard(right_rank - 1)
    for dim in range(batch_rank):
        first, second = (_along_batch(shape, dim - batch_rank - 2) for shape in shapes)
        if first.is_shard() or second.is_shard():
            yield Shard(dim), first, second


def _along_batch(shape: list[int], from_end: int) -> Placement:
    is_broadcast = len(shape) < -from_end or shape[from_end] == 1
    return Replicate() if is_broadcast else Shard(len(shape) + from_end)


def _forward(left: Any, right: Any) -> list[Any]:
    return [([result], operands) for result, *operands in _splits(left, right)]


def _backward(grad: Any, left: Any, right: Any, mask: list[bool]) -> list[Any]:
    rules = []
    for result, *operands in _splits(left, right):
        # Each rank has only its share of the gradient of an operand that all of them read.
        grads = [Partial() if result.is_shard() and not p.is_shard() else p for p in operands]
        wanted = [each if is_wanted else None for each, is_wanted in zip(grads, mask)]
        rules.append((wanted, [result if result.is_shard() else Replicate(), *operands, None]))
    return rules


def install() -> None:
    register_sharding(torch.ops.aten.matmul.default)(_forward)
    register_sharding(torch.ops.aten.matmul_backward.default)(_backward)
