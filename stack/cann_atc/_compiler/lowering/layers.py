"""Layers that are a reduction or a pooling with arithmetic round it."""

from __future__ import annotations

import math
from typing import Any

from ..._dtypes import FLOAT32, FLOAT64
from ..building.builder import Builder
from ..graph import Node, Value
from ..schemas import schema_of
from . import Lowered, Unsupported, lowers
from .operands import known_rank


def _spatial_axes(x: Value) -> list[int]:
    return list(range(2, known_rank(x)))


def _power(b: Builder, x: Value, exponent: float) -> Value:
    return b.op("Pow", x, b.constant(exponent, x.dtype))


def _times(b: Builder, x: Value, factor: float) -> Value:
    return b.op("Mul", x, b.constant(factor, x.dtype))


@lowers("InstanceNormalization")
def _instance_norm(b: Builder, node: Node) -> Lowered:
    x, scale, bias = node.inputs
    rows = b.op("Reshape", x, [0, 0, -1])
    epsilon = node.attributes.get("epsilon", 1e-5)
    factors = (b.op("Reshape", vector, [-1, 1]) for vector in (scale, bias))
    normal = b.op("LayerNormalization", rows, *factors, epsilon=epsilon)
    return b.op("Reshape", normal, b.op("Shape", x))


@lowers("LpNormalization")
def _lp_normalization(b: Builder, node: Node) -> Lowered:
    x, axis = node.inputs[0], node.attributes.get("axis", -1)
    norm = b.op("ReduceL1" if node.attributes.get("p") == 1 else "ReduceL2", x, [axis])
    zero = b.constant(0, x.dtype)
    return b.op("Where", b.op("Equal", norm, zero), zero, b.op("Div", x, norm))


@lowers("GlobalLpPool")
def _global_lp_pool(b: Builder, node: Node) -> Lowered:
    x, p = node.inputs[0], node.attributes.get("p", 2)
    return _power(b, b.op("ReduceSum", _power(b, b.op("Abs", x), p), _spatial_axes(x)), 1 / p)


@lowers("LpPool")
def _lp_pool(b: Builder, node: Node) -> Lowered:
    window = dict(node.attributes)
    p = window.pop("p", 2)
    if window.get("ceil_mode"):
        raise Unsupported("ceil_mode")
    powers = _power(b, b.op("Abs", node.inputs[0]), p)
    mean = b.op("AveragePool", powers, count_include_pad=1, **window)
    return _power(b, _times(b, mean, math.prod(window["kernel_shape"])), 1 / p)


@lowers("LRN")
def _lrn(b: Builder, node: Node) -> Lowered:
    x, size, get = node.inputs[0], node.attributes["size"], node.attributes.get
    if x.dtype.itemsize == 2:  # The squares would overflow.
        return b.cast(b.op("LRN", b.cast(x, FLOAT32), **node.attributes), x.dtype)
    squares = b.op("Unsqueeze", b.op("Reshape", b.op("Mul", x, x), [0, 0, -1]), [1])
    pads = [(size - 1) // 2, 0, size // 2, 0]
    mean = b.op("AveragePool", squares, kernel_shape=[size, 1], pads=pads, count_include_pad=1)
    scaled = _times(b, b.op("Reshape", mean, b.op("Shape", x)), get("alpha", 1e-4))
    base = b.op("Add", scaled, b.constant(get("bias", 1.0), x.dtype))
    return b.op("Div", x, _power(b, base, get("beta", 0.75)))


def _made_by(value: Value, op: str) -> Any:
    return value.producer if value.producer and value.producer.op == op else None


@lowers("Sub")
def _spelled_out_log_softmax(b: Builder, node: Node) -> Lowered:
    """x - log(sum(exp(x))), which as it stands loses a small log-probability."""
    log = _made_by(node.inputs[1], "Log")
    total = log and _made_by(log.inputs[0], "ReduceSum")
    exp = total and total.attributes.get("keepdims", 1) and _made_by(total.inputs[0], "Exp")
    if not exp or exp.inputs[0] is not node.inputs[0] or not total.input(1):
        return None
    axis = total.inputs[1].scalar()
    return None if axis is None else b.op("LogSoftmax", node.inputs[0], axis=axis)


@lowers("LogSoftmax")
def _float64_log_softmax(b: Builder, node: Node) -> Lowered:
    x, axes = node.inputs[0], [node.attributes.get("axis", -1)]
    if x.dtype != FLOAT64:
        return None
    zero, shifted = b.constant(0, x.dtype), b.op("Sub", x, b.op("ReduceMax", x, axes))
    greatest = b.op("Equal", shifted, zero)
    rest = b.op("ReduceSum", b.op("Where", greatest, zero, b.op("Exp", shifted)), axes)
    ties = b.op("Sub", b.op("ReduceSum", b.cast(greatest, x.dtype), axes), b.constant(1, x.dtype))
    return b.op("Sub", shifted, b.op("Log1p", b.op("Add", ties, rest)))


@lowers("HammingWindow")
def _old_hamming_window(b: Builder, node: Node) -> Lowered:
    """Opset 17 has 25/46 where later ones have 0.54."""
    if node.opset is None or schema_of(node.op, node.opset).since_version > 17:
        return None
    hann = b.op("HannWindow", *node.inputs, periodic=node.attributes.get("periodic", 1))
    window = b.op("Add", _times(b, hann, 42 / 46), b.constant(4 / 46, FLOAT32))
    return b.cast(window, node.output.dtype)
