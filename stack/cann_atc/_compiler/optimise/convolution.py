"""Folds what surrounds a Conv into its weights, and makes it and pooling channels last."""

from __future__ import annotations

from collections import Counter

from ..._errors import UnsupportedError
from ..building.infer import misfit
from ..graph import Graph, Node, Value
from ..lowering.basic import batch_norm_factors, spell_out_batch_norm
from ..lowering.operands import permuted, to_channels_last
from ..parsing.parser import refusal
from .layout import restored, transposed
from .rewrite import Rewriter, either_order, made_by

# A narrower part of an image would not repay its pass over the sums.
_LEAST_PART_CHANNELS = 32


def absorb_pad(r: Rewriter, node: Node) -> Value | None:
    pad = made_by(node.inputs[0], "Pad") if node.op == "Conv" else None
    if not pad or node.attributes.get("auto_pad", "NOTSET") not in ("NOTSET", "VALID"):
        return None
    x, amounts, fill, axes = pad.padded_inputs(4)
    pads = amounts.tolist()
    with_zeros = pad.attributes.get("mode", "constant") == "constant"
    if not pads or min(pads) < 0 or axes or not with_zeros or (fill and fill.scalar() != 0):
        return None
    before, after = pads[: len(pads) // 2], pads[len(pads) // 2 :]
    if any(before[:2] + after[:2]):
        return None
    added = before[2:] + after[2:]
    total = [a + b for a, b in zip(added, node.attributes.get("pads", [0] * len(added)))]
    return r.extend(node, [x, *node.inputs[1:]], node.output, pads=total, auto_pad="NOTSET")


def _constant_conv(r: Rewriter, value: Value) -> Node | None:
    conv = r.sole(value, "Conv")
    return conv if conv and all(each.constant for each in conv.inputs[1:] if each) else None


def _rescaled(r: Rewriter, conv: Node, factor: Value | None, offset: Value | None) -> Value:
    x, w, bias = conv.padded_inputs(3)
    if factor:
        column = r.op("Reshape", factor, [-1] + [1] * (w.rank - 1))
        w = r.cast(r.op("Mul", r.cast(w, factor.dtype), column), w.dtype)
        bias = bias and r.op("Mul", r.cast(bias, factor.dtype), factor)
    if offset:
        bias = r.op("Add", bias, offset) if bias else r.op("Expand", offset, [w.shape[0]])
    w.name = conv.inputs[1].name
    return r.extend(conv, [x, w, bias and r.cast(bias, w.dtype)], conv.output)


def absorb_batch_norm(r: Rewriter, node: Node) -> Value | None:
    conv = _constant_conv(r, node.inputs[0]) if node.op == "BatchNormalization" else None
    if conv and all(v.constant and v.shape == conv.inputs[1].shape[:1] for v in node.inputs[1:]):
        return _rescaled(r, conv, *batch_norm_factors(r, node))
    return None


def absorb_scale(r: Rewriter, node: Node) -> Value | None:
    """A Mul or Add by a constant for each channel."""
    for y, other in either_order(node) if node.op in ("Mul", "Add") else ():
        conv = _constant_conv(r, y)
        if not conv or not other.constant or len(other.shape) > conv.inputs[1].rank:
            continue
        channels, *rest = conv.inputs[1].shape
        shape = (1,) * (len(rest) + 1 - len(other.shape)) + other.shape
        if other.size in (1, channels) and shape[1] == other.size:
            flat = r.op("Reshape", other, [-1])
            return _rescaled(r, conv, *((flat, None) if node.op == "Mul" else (None, flat)))
    return None


def to_kernels(r: Rewriter, node: Node) -> Value | None:
    if node.op == "BatchNormalization":
        return spell_out_batch_norm(r, node)
    attributes = dict(node.attributes)
    if node.op == "Conv":
        op, rank = "Convolution", node.inputs[1].rank
        _check_channels(node)
    elif node.op in ("MaxPool", "AveragePool") and len(node.outputs) == 1:
        op, rank = "Pooling", len(attributes.get("kernel_shape", ())) + 2
        attributes["mode"] = "max" if node.op == "MaxPool" else "average"
        attributes.pop("storage_order", None)
    else:
        return None
    rank = node.inputs[0].rank or rank
    if rank not in (3, 4, 5):
        raise UnsupportedError(
            [refusal(node, "it needs 1 to 3 spatial dimensions, known in advance")]
        )
    x = transposed(r, node.inputs[0], to_channels_last(rank))
    shape = node.output.shape or tuple(r.session.infer.unknown() for _ in range(rank))
    shape = permuted(shape, to_channels_last(rank))
    y = r.kernel(op, [x, *node.inputs[1:]], x.dtype, shape, **attributes)
    return restored(r, y, node.output, rank)


def _check_channels(node: Node) -> None:
    x, w = node.inputs[:2]
    if x.shape and w.is_static and isinstance(x.shape[1], int):
        needed = w.shape[1] * node.attributes.get("group", 1)
        if x.shape[1] != needed:
            raise misfit(node, f"its weights are for {needed} channels")


def read_concats_in_parts(graph: Graph) -> int:
    """Drops each Concat that only pointwise convolutions read. Returns how many those are."""
    readers = [
        (node, concat)
        for node in graph.nodes
        if _is_pointwise(node) and (concat := _concat_of_channels(node.inputs[0]))
    ]
    uses, pointwise_uses = graph.uses(), Counter(concat for _, concat in readers)
    readers = [pair for pair in readers if uses[pair[1].output] == pointwise_uses[pair[1]]]
    for node, concat in readers:
        first, *others = concat.inputs
        node.inputs = [first, *node.padded_inputs(4)[1:], *others]
        node.parts |= concat.parts
    if readers:
        graph.remove_dead_nodes()
    return len(readers)


def _is_pointwise(node: Node) -> bool:
    if node.op != "Convolution" or node.attributes.get("group", 1) != 1:
        return False
    filters = node.inputs[1]
    return bool(filters.constant) and set(filters.shape[2:]) == {1}


def _concat_of_channels(image: Value) -> Node | None:
    concat = made_by(image, "Concat")
    if not concat or not image.rank or concat.attributes["axis"] not in (-1, image.rank - 1):
        return None
    widths = [part.shape and not part.constant and part.shape[-1] for part in concat.inputs]
    are_wide = all(isinstance(n, int) and n >= _LEAST_PART_CHANNELS and n % 2 == 0 for n in widths)
    return concat if are_wide else None
