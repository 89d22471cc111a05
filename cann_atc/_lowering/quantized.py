"""Linear quantisation, as arithmetic."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .._dtypes import FLOAT32
from .._graph import Node, Value
from . import Lowered, Unsupported, lowers

if TYPE_CHECKING:
    from .._builder import Builder


def _spread(b: Builder, node: Node, parameter: Value) -> Value:
    """A scale or a zero point, in a shape that broadcasts with the node's first input."""
    x, axis = node.inputs[0], node.attributes.get("axis", 1)
    if parameter.size == 1:
        return b.op("Reshape", parameter, [])
    if x.shape is None:
        raise Unsupported("a scale for each channel of a tensor of unknown rank")
    axis %= len(x.shape)
    if block := node.attributes.get("block_size"):
        if not isinstance(x.shape[axis], int):
            raise Unsupported("blocks along a dimension of open size")
        return b.op("Gather", parameter, np.arange(x.shape[axis]) // block, axis=axis)
    return b.op("Reshape", parameter, [-1] + [1] * (len(x.shape) - axis - 1))


def _rounded(b: Builder, scaled: Value, zero_point: Value | None, dtype: np.dtype) -> Value:
    codes = b.op("Round", b.cast(scaled, FLOAT32))
    if zero_point:
        codes = b.op("Add", codes, b.cast(zero_point, FLOAT32))
    limits = np.iinfo(dtype)
    bounds = b.constant(limits.min, FLOAT32), b.constant(limits.max, FLOAT32)
    return b.cast(b.op("Clip", codes, *bounds), dtype)


@lowers("QuantizeLinear")
def _quantize(b: Builder, node: Node) -> Lowered:
    x, scale, zero_point = node.padded_inputs(3)
    if node.attributes.get("precision"):
        raise Unsupported("the attribute precision")
    scaled = b.op("Div", b.cast(x, scale.dtype), _spread(b, node, scale))
    return _rounded(b, scaled, zero_point and _spread(b, node, zero_point), node.output.dtype)


@lowers("DequantizeLinear")
def _dequantize(b: Builder, node: Node) -> Lowered:
    x, scale, zero_point = node.padded_inputs(3)
    values = b.cast(x, FLOAT32)
    if zero_point:
        values = b.op("Sub", values, b.cast(_spread(b, node, zero_point), FLOAT32))
    values = b.op("Mul", values, b.cast(_spread(b, node, scale), FLOAT32))
    return b.cast(values, node.output.dtype)


@lowers("QLinearMatMul")
def _qlinear_matmul(b: Builder, node: Node) -> Lowered:
    a, a_scale, a_zero, w, w_scale, w_zero, scale, zero_point = node.inputs
    if any(value.size != 1 for value in (a_scale, scale)):
        raise Unsupported("a scale for each row")
    sums = b.cast(b.op("MatMulInteger", a, w, a_zero, w_zero), FLOAT32)
    factor = b.op("Mul", b.cast(a_scale, FLOAT32), b.cast(w_scale, FLOAT32))
    scaled = b.op("Mul", sums, b.op("Div", factor, b.cast(scale, FLOAT32)))
    return _rounded(b, scaled, zero_point, node.output.dtype)
