"""Operators that rearrange elements or mark positions."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .._dtypes import INT64
from .._graph import Node, Value
from . import Lowered, Unsupported, lowers
from .layers import sizes_of

if TYPE_CHECKING:
    from .._builder import Builder


def _positions(b: Builder, count: Value, axis: int, rank: int | None) -> Value:
    """0 to count - 1, along one dimension of a tensor of this rank."""
    if rank is None:
        raise Unsupported("an input of unknown rank")
    numbers = b.op("Range", b.constant(0, INT64), count, b.constant(1, INT64))
    return b.op("Reshape", numbers, [-1] + [1] * (rank - axis % rank - 1))


@lowers("Hardmax")
def _hardmax(b: Builder, node: Node) -> Lowered:
    x, axis = node.inputs[0], node.attributes.get("axis", -1)
    positions = _positions(b, b.op("Gather", b.op("Shape", x), axis), axis, x.rank)
    return b.cast(b.op("Equal", positions, b.op("ArgMax", x, axis=axis)), x.dtype)


@lowers("OneHot")
def _one_hot(b: Builder, node: Node) -> Lowered:
    indices, depth, values = node.inputs
    axis, count = node.attributes.get("axis", -1), b.op("Reshape", b.cast(depth, INT64), [])
    chosen = b.op("Unsqueeze", b.cast(indices, INT64), [axis])
    positions = _positions(b, count, axis, chosen.rank)
    from_end = b.op("Equal", chosen, b.op("Sub", positions, count))
    hit = b.op("Or", b.op("Equal", chosen, positions), from_end)
    return b.op("Where", hit, b.op("Gather", values, 1), b.op("Gather", values, 0))


@lowers("EyeLike")
def _eye_like(b: Builder, node: Node) -> Lowered:
    rows, columns = sizes_of(node.inputs[0])
    return b.constant(np.eye(rows, columns, node.attributes.get("k", 0)), node.output.dtype)


@lowers("Compress")
def _compress(b: Builder, node: Node) -> Lowered:
    x, condition = node.inputs
    if "axis" not in node.attributes:
        x = b.op("Reshape", x, [-1])
    chosen = b.op("Reshape", b.op("NonZero", condition), [-1])
    return b.op("Gather", x, chosen, axis=node.attributes.get("axis", 0))


@lowers("DepthToSpace")
def _depth_to_space(b: Builder, node: Node) -> Lowered:
    x, block = node.inputs[0], node.attributes["blocksize"]
    channels, height, width = sizes_of(x, 1)
    channels //= block * block
    parts, order = [block, block, channels], [0, 3, 4, 1, 5, 2]
    if node.attributes.get("mode") == "CRD":
        parts, order = [channels, block, block], [0, 1, 4, 2, 5, 3]
    moved = b.op("Transpose", b.op("Reshape", x, [0, *parts, height, width]), perm=order)
    return b.op("Reshape", moved, [0, channels, height * block, width * block])


@lowers("SpaceToDepth")
def _space_to_depth(b: Builder, node: Node) -> Lowered:
    x, block = node.inputs[0], node.attributes["blocksize"]
    channels, height, width = sizes_of(x, 1)
    parts = b.op("Reshape", x, [0, channels, height // block, block, width // block, block])
    order = [0, 1, 3, 5, 2, 4] if node.attributes.get("mode") == "CRD" else [0, 3, 5, 1, 2, 4]
    shape = [0, channels * block * block, height // block, width // block]
    return b.op("Reshape", b.op("Transpose", parts, perm=order), shape)
