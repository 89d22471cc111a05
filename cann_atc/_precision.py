"""Stores float32 tensors in 16 bits, as the precision mode asks. Kernels compute in float32."""

from __future__ import annotations

import dataclasses
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from ._dtypes import BFLOAT16, FLOAT16, FLOAT32
from ._graph import Constant, Graph, Node, Value
from ._schemas import onnx_type, schema_of


class Precision(NamedTuple):
    summary: str
    narrow: Any = None  # The type of a matrix operator's operands.
    results: bool = False  # Its result is narrow too.
    others: str = "keep"  # Other nodes "keep" float32, "follow" their inputs, or are "narrow".


def _matrix_only(dtype: Any) -> Precision:
    return Precision(f"{dtype} for matrix operators, float32 for the rest", dtype, True)


def _mixed(dtype: Any) -> Precision:
    summary = f"{dtype} for matrix operators and the simple nodes after them, float32 for the rest"
    return Precision(summary, dtype, True, "follow")


_ORIGIN = Precision("the model's own types")
_FLOAT16 = Precision(
    "weights and the tensors between fused nodes are stored as float16, as on a card, and can "
    "overflow; accumulation is float32",
    FLOAT16,
    True,
    "narrow",
)
_FLOAT16_IN = Precision("matrix operators read float16 and write float32", FLOAT16)
MODES = {
    "force_fp16": _FLOAT16,
    "force_fp32": _FLOAT16_IN,
    "cube_fp16in_fp32out": _FLOAT16_IN,
    "must_keep_origin_dtype": _ORIGIN,
    "allow_fp32_to_fp16": _matrix_only(FLOAT16),
    "allow_fp32_to_bf16": _matrix_only(BFLOAT16),
    "allow_mix_precision": _mixed(FLOAT16),
    "allow_mix_precision_fp16": _mixed(FLOAT16),
    "allow_mix_precision_bf16": _mixed(BFLOAT16),
}
MODES_V2 = {
    "fp16": _FLOAT16,
    "origin": _ORIGIN,
    "cube_fp16in_fp32out": _FLOAT16_IN,
    "mixed_float16": _mixed(FLOAT16),
    "mixed_bfloat16": _mixed(BFLOAT16),
}

_QUANT = ("QuantConvolution", "QuantMatMul")
_MATRIX = frozenset({"Convolution", "MatMul", "MultiHeadAttention", "Recurrent", *_QUANT})
_SAMPLING = ("GridSampling", "RegionSampling")
_MIXES_TYPES = _MATRIX | {"Elementwise", "LayerNormalization", "RmsNorm", "Softmax", "LogSoftmax"}
_MIXES_TYPES |= {"Pooling", "PoolingIndices", *_SAMPLING}
_SIMPLE = frozenset(
    "Concat Elementwise Expand Flatten Gather Pad Pooling Reshape Resize Slice Split Squeeze Tile "  # noqa: SIM905
    "Transpose Unsqueeze".split()
)
# These take float32 as part of their meaning, or would lose whole indices in 16 bits.
_ALWAYS_FLOAT32 = frozenset(
    "BitCast DequantizeLinear If Loop NonMaxSuppression QuantizeLinear Range Scan".split()  # noqa: SIM905
)
_SETS_ITS_TYPE = ("dtype", "output_datatype", "value")


def apply(graph: Graph, precision: Precision) -> None:
    """The graph's inputs and outputs keep their types."""
    if precision.narrow is not None:
        _Narrower(precision).run(graph)


class _Narrower:
    def __init__(self, precision: Precision) -> None:
        self._precision, self._narrow = precision, precision.narrow
        self._copies: dict[tuple[Value, Any], Value] = {}
        self._nodes: list[Node] = []
        self._narrowed: set[Value] = set()
        # Worked out from shapes and quantisation scales alone, and so kept in float32.
        self._exact: set[Value] = set()
        # Cast from or to integers that 16-bit floats do not hold.
        self._whole: set[Value] = set()

    def run(self, graph: Graph) -> None:
        for node in graph.nodes:
            ends = (node.inputs[0], node.output) if node.op == "Cast" else ()
            if any(value.dtype.kind in "iu" and value.dtype.itemsize > 1 for value in ends):
                self._whole.update(ends)
        for node in graph.nodes:
            self._visit(node)
            self._nodes.append(node)
        graph.outputs = [self._wide(value) for value in graph.outputs]
        graph.nodes = self._nodes

    def _visit(self, node: Node) -> None:
        if node.op == "DynamicQuantizeLinear":
            self._exact.update(node.outputs[1:])
            return
        if node.op in ("Shape", "Size"):
            self._exact.add(node.output)
            return
        is_exact = node.inputs and all(v.constant or v in self._exact for v in node.inputs if v)
        if is_exact and not node.subgraphs():
            self._exact.update(node.outputs)
            return
        reads, writes = self._narrows(node)
        for index, value in enumerate(node.inputs):
            if value is None or not (value.dtype == FLOAT32 or value in self._narrowed):
                continue
            if node.op in _MIXES_TYPES:
                is_kept = (
                    _needs_float32(node, index) or value in self._exact or value in self._whole
                )
                if reads and not is_kept:
                    node.inputs[index] = self._as(value, self._narrow)
            elif node.op != "Cast":
                narrow = reads and _allows_float16(node, "inputs", index)
                node.inputs[index] = self._as(value, self._narrow if narrow else FLOAT32)
        if node.op == "Elementwise":
            self._narrow_scalars(node, writes and node.output.dtype == FLOAT32)
        for graph in node.subgraphs():
            self._widen_captures(graph)
        for index, value in enumerate(node.outputs):
            # LayerNormalization's statistics stay float32.
            fits = (
                index == 0 if node.op in _MIXES_TYPES else _allows_float16(node, "outputs", index)
            )
            if node.op == "Cast" or node.op in _MIXES_TYPES:
                fits = fits and value not in self._whole
            if value and value.dtype == FLOAT32 and writes and fits:
                value.dtype = self._narrow
                self._narrowed.add(value)
                if node.op == "Cast":
                    node.attributes["to"] = onnx_type(self._narrow)

    def _narrow_scalars(self, node: Node, writes: bool) -> None:
        """One that is chosen must stay finite, and one that is compared be rounded likewise."""
        inputs = dict(enumerate(node.inputs))
        for name, *operands in node.attributes["program"]:
            is_test = name in ("Equal", "Less", "LessOrEqual")
            if (name == "Where" and writes) or (
                is_test and any(inputs[i].dtype == self._narrow for i in inputs.keys() & operands)
            ):
                for index in inputs.keys() & operands:
                    if inputs[index].constant and inputs[index].dtype == FLOAT32:
                        node.inputs[index] = self._as(inputs[index], self._narrow)

    def _narrows(self, node: Node) -> tuple[bool, bool]:
        """Whether its inputs and its outputs are narrow."""
        if node.op in _MATRIX:
            return True, self._precision.results
        typed = any(name in node.attributes for name in _SETS_ITS_TYPE)
        has_input = any(v and (v.dtype == FLOAT32 or v in self._narrowed) for v in node.inputs)
        if (
            node.op in _ALWAYS_FLOAT32
            or typed
            or not (has_input or node.op in ("Cast", "Elementwise"))
        ):
            return False, False
        if self._precision.others == "follow":
            data = [value for value in node.inputs[:1] if value and not value.constant]
            follows = node.op in _SIMPLE and bool(data) and data[0] in self._narrowed
            return follows, follows
        return (self._precision.others == "narrow",) * 2

    def _widen_captures(self, graph: Graph) -> None:
        """Bodies run in the model's own types."""
        for node in graph.nodes:
            node.inputs = [value and self._wide(value) for value in node.inputs]
            for inner in node.subgraphs():
                self._widen_captures(inner)
        graph.outputs = [self._wide(value) for value in graph.outputs]

    def _wide(self, value: Value) -> Value:
        return self._as(value, FLOAT32) if value in self._narrowed else value

    def _as(self, value: Value, dtype: Any) -> Value:
        if value.dtype == dtype:
            return value
        if (value, dtype) not in self._copies:
            if value.constant:
                copy = Value.of(value.name, _narrow_constant(value.constant, dtype))
            else:
                name = f"{value.name}/{dtype}"
                copy = dataclasses.replace(value, name=name, dtype=dtype)
                self._nodes.append(Node("Elementwise", name, [value], [copy], {"program": []}))
            self._copies[value, dtype] = copy
        return self._copies[value, dtype]


def _needs_float32(node: Node, index: int) -> bool:
    """Scalars, coordinates, and what scales a product or is added to its codes."""
    if node.op in _QUANT and (index == 4 or "zero_point" in node.attributes):
        return True
    value = node.inputs[index]
    return bool(value.constant and value.size == 1) or (node.op in _SAMPLING and index > 0)


def _narrow_constant(constant: Constant, dtype: Any) -> Constant:
    if constant.size == 1 and np.isfinite(array := constant.array()):
        most = float(ml_dtypes.finfo(dtype).max)  # A mask's "very negative" must stay finite.
        return Constant.of(np.clip(array, -most, most), dtype)
    return constant.astype(dtype)


def _allows_float16(node: Node, side: str, index: int) -> bool:
    schema = schema_of(node.op)
    formal = getattr(schema, side)
    parameter = formal[min(index, len(formal) - 1)]
    return "tensor(float16)" in parameter.types and parameter.name != "roi"
