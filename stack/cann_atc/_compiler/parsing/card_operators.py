"""Spells out AscendQuant and AscendDequant, which Ascend's quantiser (AMCT) writes, in plain ONNX.

Between the two, such a model has an ordinary Conv, Gemm or MatMul on int8, which ONNX does not
allow. A card takes the quantiser's offset off its input. That is the usual quantised product, so
the three become its usual form, with DequantizeLinear on both operands.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ..._dtypes import FLOAT16, FLOAT32
from ..._errors import Refusal, UnsupportedError
from ..graph import Constant, Graph, Node, Value
from ..schemas import onnx_type

SPELLED_OUT = ("AscendDequant", "AscendQuant")
_RESULT_TYPES = {0: FLOAT32, 1: FLOAT16}  # By aclDataType.
_ROUNDINGS = {"Round": "Round", "Floor": "Floor", "Ceil": "Ceil", "Ceiling": "Ceil"}
# The axis of each product's weights along which its results lie.
_WEIGHT_AXIS = {"Conv": 0, "ConvTranspose": 1, "Gemm": 1, "MatMul": -1}


def spell_out(nodes: list[Node], outputs: list[Value]) -> list[Node]:
    if not any(node.op in SPELLED_OUT for node in nodes):
        return nodes
    # First, while the AscendQuant before each still shows its offset.
    for op, expand in ("AscendDequant", _dequantise), ("AscendQuant", _quantise):
        nodes = [new for node in nodes for new in (expand(node) if node.op == op else [node])]
    graph = Graph([], outputs, nodes)
    graph.remove_dead_nodes()  # The int8 products.
    return graph.nodes


class _Chain:
    """The nodes that take the place of one."""

    def __init__(self, node: Node, input_count: int) -> None:
        self._node, self._nodes = node, list[Node]()
        if len(node.inputs) != input_count or None in node.inputs or len(node.outputs) != 1:
            raise self.refuse(f"it must have {input_count} inputs and 1 output")

    def add(self, op: str, *inputs: Any, name: str = "", **attributes: Any) -> Value:
        """An input that is not a Value becomes a constant."""
        name = name or self._node.name
        values = [
            each if isinstance(each, Value) else Value.of(f"{name}/constant", Constant.of(each))
            for each in inputs
        ]
        self._nodes.append(Node(op, name, values, [Value(f"{name}/{op}")], attributes))
        return self._nodes[-1].output

    def attribute(self, name: str, default: Any) -> Any:
        value = self._node.attributes.get(name, default)
        if not isinstance(value, str if isinstance(default, str) else (int, float)):
            raise self.refuse(f"its attribute {name} is missing, or of the wrong type")
        return value.strip() if isinstance(value, str) else value

    def array(self, value: Value, what: str) -> np.ndarray:
        constant = value.constant
        if value.producer and value.producer.op == "Constant":
            constant = value.producer.attributes["value"]
        if constant is None:
            raise self.refuse(f"{what} is not a constant")
        return constant.array()

    def refuse(self, reason: str) -> UnsupportedError:
        node = self._node
        qualified = f"ai.onnx::{node.opset}::{node.op}"
        return UnsupportedError([Refusal(node.name, node.op, qualified, reason)])

    def finish(self) -> list[Node]:
        last = self._nodes[-1]
        last.outputs = self._node.outputs
        last.output.producer = last
        return self._nodes


def _quantise(node: Node) -> list[Node]:
    chain = _Chain(node, 1)
    scale, offset = chain.attribute("scale", None), chain.attribute("offset", 0.0)
    rounding, kind = chain.attribute("round_mode", "Round"), chain.attribute("dst_type", "INT8")
    if rounding not in _ROUNDINGS or kind != "INT8":
        raise chain.refuse(f"it gives {kind} by the round_mode {rounding}")
    factor = scale**2 if chain.attribute("sqrt_mode", 0) else scale
    x = chain.add("Cast", node.inputs[0], to=onnx_type(FLOAT32))
    x = chain.add("Add", chain.add("Mul", x, np.float32(factor)), np.float32(offset))
    if rounding != "Round":
        x = chain.add(_ROUNDINGS[rounding], x)
    chain.add("QuantizeLinear", x, np.float32(1), np.int8(0))
    return chain.finish()


def _dequantise(node: Node) -> list[Node]:
    chain = _Chain(node, 2)
    scale = _unpacked(chain, chain.array(node.inputs[1], "deq_scale"))
    if chain.attribute("sqrt_mode", 0):
        scale = scale * scale
    dtype = _RESULT_TYPES.get(chain.attribute("dtype", 0))
    if dtype is None:
        raise chain.refuse("its dtype is neither float32 (0) nor float16 (1)")
    y = _scaled_product(chain, node.inputs[0], scale.reshape(-1))
    if y is None:
        y = chain.add("Mul", chain.add("Cast", node.inputs[0], to=onnx_type(FLOAT32)), scale)
    if chain.attribute("relu_flag", 0):
        y = chain.add("Relu", y)
    chain.add("Cast", y, to=onnx_type(dtype))
    return chain.finish()


def _unpacked(chain: _Chain, scale: np.ndarray) -> np.ndarray:
    """The low 32 bits are a float32. Then come 8 bits of a shift, and 8 of the weights' offset."""
    if scale.dtype == FLOAT16:
        return scale.astype(FLOAT32)
    if scale.dtype not in (np.uint64, np.int64):
        raise chain.refuse(f"deq_scale is {scale.dtype}, but must be uint64 or float16")
    bits = scale.astype(np.uint64)
    if (bits >> np.uint64(32) & np.uint64(0xFFFF)).any():
        raise chain.refuse("deq_scale holds a shift, or an offset for the weights")
    return bits.astype(np.uint32).view(FLOAT32)


def _scaled_product(chain: _Chain, sums: Value, scale: np.ndarray) -> Value | None:
    """The sums times the scale, if they are an int8 product with perhaps a bias."""
    product = sums.producer
    if product and product.op == "Add":
        for first, bias in product.inputs, product.inputs[::-1]:
            if y := _scaled_product(chain, first, scale) if _is_product(first.producer) else None:
                return chain.add("Add", y, _scaled_bias(chain, bias, scale), name=product.name)
    if product is None or not _is_product(product):
        return None
    codes, weights, *bias = product.inputs
    offset = codes.producer.attributes.get("offset", 0)
    if offset not in range(-128, 128):
        raise chain.refuse(f"the offset {offset} of its product's input is not an int8")
    axis = 0 if product.attributes.get("transB") else _WEIGHT_AXIS[product.op]
    inputs = [
        chain.add("DequantizeLinear", codes, np.float32(1), np.int8(offset)),
        chain.add("DequantizeLinear", weights, scale[0] if scale.size == 1 else scale, axis=axis),
        *(_scaled_bias(chain, each, scale) for each in bias),
    ]
    return chain.add(product.op, *inputs, name=product.name, **product.attributes)


def _is_product(node: Node | None) -> bool:
    if node is None or node.op not in _WEIGHT_AXIS or len(node.inputs) < 2 or None in node.inputs:
        return False
    quantiser = node.inputs[0].producer
    return quantiser is not None and quantiser.op == "AscendQuant"


def _scaled_bias(chain: _Chain, bias: Value, scale: np.ndarray) -> np.ndarray:
    numbers = chain.array(bias, "the bias of its product").astype(FLOAT32)
    if scale.size not in (1, numbers.size):
        raise chain.refuse(f"it has {scale.size} scales for a bias of {numbers.size}")
    return numbers * (scale[0] if scale.size == 1 else scale.reshape(numbers.shape))
