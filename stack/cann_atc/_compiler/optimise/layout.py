"""Merges Reshape and Transpose nodes, and carries the channels-last layout along the graph."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ..building.infer import BROADCASTING
from ..graph import Node, Value
from ..lowering.operands import permuted, to_channels_first, to_channels_last
from ..steps import STEP_OPERATORS
from .rewrite import Rewriter, made_by, same_shape

RESHAPES = ("Reshape", "Flatten", "Squeeze", "Unsqueeze")
_POINTWISE = BROADCASTING | STEP_OPERATORS | {"Cast"}
_REDUCTIONS = ("ReduceMean", "ReduceMax", "ReduceMin", "ReduceSum")


def perm_of(node: Node | None) -> list[int]:
    """Empty for no node, or an unknown rank."""
    if node is None:
        return []
    return list(node.attributes.get("perm") or reversed(range(node.output.rank or 0)))


def transposed(r: Rewriter, x: Value, perm: Sequence[int]) -> Value:
    if inner := perm_of(made_by(x, "Transpose")):
        x, perm = made_by(x, "Transpose").inputs[0], permuted(inner, perm)
    return x if list(perm) == sorted(perm) else r.op("Transpose", x, perm=list(perm))


def merge_moves(r: Rewriter, node: Node) -> Value | None:
    x, y = node.input(0), node.output
    if node.op == "Transpose" and (perm := perm_of(node)):
        return transposed(r, x, perm) if made_by(x, "Transpose") or perm == sorted(perm) else None
    if node.op == "Resize" and _changes_nothing(node):
        return x
    if node.op not in RESHAPES:
        return None
    if same_shape(x, y):
        return x
    if inner := made_by(x, *RESHAPES):
        if same_shape(inner.inputs[0], y):
            return inner.inputs[0]
        return r.op("Reshape", inner.inputs[0], y.shape, allowzero=1) if y.is_static else None
    # A swap of the last two dimensions, made with the others flattened.
    swap = made_by(x, "Transpose")
    flat = made_by(swap.inputs[0], *RESHAPES) if perm_of(swap) == [0, 2, 1] else None
    if flat and (source := flat.inputs[0]).shape and flat.output.shape and source.rank > 2:
        perm = [*range(source.rank - 2), source.rank - 1, source.rank - 2]
        if flat.output.shape[1:] == source.shape[-2:] and y.shape == permuted(source.shape, perm):
            return transposed(r, source, perm)
    return None


def _changes_nothing(resize: Node) -> bool:
    """Decoders resize every feature map to one size, which one of them has already."""
    get = resize.attributes.get
    return (
        same_shape(resize.inputs[0], resize.output)
        and bool(resize.input(3) and resize.inputs[3].size)
        and get("keep_aspect_ratio_policy", "stretch") == "stretch"
        and get("coordinate_transformation_mode") != "tf_crop_and_resize"
    )


def _channels_last_source(value: Value | None) -> Any:
    node = made_by(value, "Transpose")
    perm = perm_of(node)
    return node.inputs[0] if len(perm) > 2 and perm == to_channels_first(len(perm)) else None


def carry_channels_last(r: Rewriter, node: Node) -> Any:
    """Moves the Transpose that follows a convolution past the node, to meet its inverse."""
    sources = [source for value in node.inputs if (source := _channels_last_source(value))]
    if node.op in RESHAPES:
        return _pooled_as_rows(r, node) or _reshaped_first(r, node) or merge_moves(r, node)
    if not sources or node.op == "Transpose":
        return merge_moves(r, node)
    rank = sources[0].rank
    if rank is None or not all(node.outputs) or (form := _permuted_form(r, node, rank)) is None:
        return None
    inputs, attributes = form
    results = r.ops(node.op, len(node.outputs), *inputs, **{**node.attributes, **attributes})
    return [restored(r, new, old, rank) for new, old in zip(results, node.outputs)]


def restored(r: Rewriter, channels_last: Value, original: Value, rank: int) -> Value:
    r.name_after(channels_last, original, "channels_last")
    return r.op("Transpose", channels_last, perm=to_channels_first(rank))


def _pooled_as_rows(r: Rewriter, node: Node) -> Value | None:
    """An image of one pixel has the same order in either layout."""
    x = node.inputs[0]
    source = _channels_last_source(x)
    if source and x.shape and set(x.shape[2:]) == {1} and node.output.shape == x.shape[:2]:
        return r.op("Flatten", source)
    return None


def _reshaped_first(r: Rewriter, node: Node) -> Value | None:
    """Moves a Transpose past a Reshape that only splits axes, or joins ones that stayed together.

    That is how pixels become tokens, and tokens pixels.
    """
    x, shape = node.inputs[0], node.output.shape
    swap = made_by(x, "Transpose")
    perm = perm_of(swap)
    if not perm or not x.shape or not shape or sum(not isinstance(d, int) for d in shape) > 1:
        return None
    runs = _runs_of_equal_size(x.shape, shape)
    if not runs or any(perm[i] + 1 != perm[i + 1] for old, _ in runs for i in old[:-1]):
        return None
    order = [axis for _, new in sorted(runs, key=lambda run: perm[run[0][0]]) for axis in new]
    sizes = [size if isinstance(size, int) else -1 for size in permuted(shape, order)]
    reshaped = r.op("Reshape", swap.inputs[0], sizes)
    reshaped.shape = permuted(shape, order)
    return transposed(r, reshaped, [order.index(axis) for axis in range(len(order))])


def _runs_of_equal_size(old: Sequence[Any], new: Sequence[Any]) -> list[tuple[range, range]]:
    """Pairs the axes of two shapes. A size that varies pairs only with itself. Empty on failure."""
    runs = []
    old_start = new_start = 0
    while old_start < len(old) and new_start < len(new):
        old_end, new_end = old_start + 1, new_start + 1
        while old[old_start:old_end] != new[new_start:new_end]:
            sizes = [old[old_start:old_end], new[new_start:new_end]]
            if not all(isinstance(size, int) for size in (*sizes[0], *sizes[1])):
                return []
            old_size, new_size = map(math.prod, sizes)
            if old_size == new_size:
                break
            old_end += old_size < new_size
            new_end += new_size < old_size
            if old_end > len(old) or new_end > len(new):
                return []
        runs.append((range(old_start, old_end), range(new_start, new_end)))
        old_start, new_start = old_end, new_end
    return runs if (old_start, new_start) == (len(old), len(new)) and 0 not in new else []


def _permuted_form(r: Rewriter, node: Node, rank: int) -> tuple[list[Any], dict[str, Any]] | None:
    """The node's inputs and changed attributes on channels-last tensors."""
    perm, position = to_channels_last(rank), to_channels_first(rank)

    def moved(value: Value) -> Value:
        if value.size == 1:
            return value
        if missing := rank - len(value.shape):
            value = r.op("Unsqueeze", value, list(range(missing)))
        return transposed(r, value, perm)

    def new_axes(axes: Sequence[int]) -> list[int]:
        return [position[axis] for axis in axes]

    op, attributes, (x, *rest) = node.op, node.attributes, node.inputs
    if op in _POINTWISE or op == "Concat":
        if not all(v is None or (v.rank is not None and v.rank <= rank) for v in node.inputs):
            return None
        changed = {"axis": position[attributes["axis"]]} if op == "Concat" else {}
        return [value and moved(value) for value in node.inputs], changed
    if not _channels_last_source(x):
        return None
    if op == "Split":
        return [moved(x), *rest], {"axis": position[attributes.get("axis", 0)]}
    if op == "Slice":
        starts, ends, axes, steps = node.padded_inputs(5)[1:]
        listed = axes.tolist() if axes else starts.size and range(starts.size)
        return ([moved(x), starts, ends, new_axes(listed), steps], {}) if listed else None
    if op == "Resize":
        if "axes" in attributes:
            return [moved(x), *rest], {"axes": new_axes(attributes["axes"])}
        orders = [perm + [rank + axis for axis in perm], perm, perm]  # roi, scales, sizes
        return [moved(x), *(v and r.op("Gather", v, o) for v, o in zip(rest, orders))], {}
    if op == "Pad" and not node.input(3):
        pads = r.op("Gather", rest[0], perm + [rank + axis for axis in perm])
        return [moved(x), pads, *rest[1:]], {}
    if (
        op in _REDUCTIONS
        and attributes.get("keepdims", 1)
        and rest
        and rest[0]
        and rest[0].tolist()
    ):
        return [moved(x), new_axes(rest[0].tolist())], {}
    return None
