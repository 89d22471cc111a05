"""Gives each tensor the type that the mode asks for, with casts where a node needs another."""

from __future__ import annotations

import dataclasses
from typing import Any

from ..._dtypes import FLOAT16, FLOAT32, KERNEL_FLOATS
from ..graph import Graph, Node, Value
from ..optimise.epilogue import QUANT_PRODUCTS, QUANT_SCALE
from ..schemas import onnx_type, schema_of
from ..steps import TEST_STEPS, operands_of
from . import clipping, unstored
from .exceptions import KEPT, Choice, Exceptions, widest
from .kept_wide import MOVES, Masks, inner_values
from .modes import Precision, Storage

_MATRIX = frozenset({"Convolution", "MatMul", "MultiHeadAttention", "Recurrent", *QUANT_PRODUCTS})
_SAMPLING = ("GridSampling", "RegionSampling")
# These kernels take float32, float16 and bfloat16 in any mixture. The rest need one type.
_MIXES_TYPES = _MATRIX | {"Elementwise", "LayerNormalization", "RmsNorm", "Softmax", "LogSoftmax"}
_MIXES_TYPES |= {"Pooling", "PoolingIndices", *_SAMPLING}
_SIMPLE = MOVES | {"Elementwise", "Pooling", "Resize"}
# The types of these are part of their meaning, or they would lose whole indices in 16 bits.
_KEEPS_TYPES = frozenset(
    "BatchMultiClassNMS BitCast DequantizeLinear DynamicQuantizeLinear If Loop "  # noqa: SIM905
    "NonMaxSuppression QuantizeLinear Range Scan".split()
)
_SETS_ITS_TYPE = ("dtype", "output_datatype", "value")


def apply(graph: Graph, precision: Precision, exceptions: Exceptions) -> None:
    """The graph's inputs and outputs keep their types, and so does all within a subgraph."""
    _Retyper(graph, precision, exceptions).run()


class _Retyper:
    def __init__(self, graph: Graph, precision: Precision, exceptions: Exceptions) -> None:
        self._graph, self._precision, self._exceptions = graph, precision, exceptions
        self._narrow = precision.narrow  # For the node at hand.
        self._nodes: list[Node] = []
        self._copies: dict[tuple[Value, Any], Value] = {}
        self._declared: dict[Value, Any] = {}  # The model's type, for each value that has another.
        self._inner = inner_values(graph)
        self._masks = Masks(graph if precision.watched else None)
        # Worked out from shapes and quantisation scales alone, and so never narrowed.
        self._exact: set[Value] = set()
        # Cast from or to integers that 16-bit floats do not hold.
        self._whole: set[Value] = set()
        for node in graph.nodes:
            ends = (node.inputs[0], node.output) if node.op == "Cast" else ()
            if any(value.dtype.kind in "iu" and value.dtype.itemsize > 1 for value in ends):
                self._whole.update(ends)

    def run(self) -> None:
        for node in self._graph.nodes:
            self._visit(node)
        self._graph.outputs = list(map(self._as_declared, self._graph.outputs))
        self._graph.nodes = self._nodes

    def _visit(self, node: Node) -> None:
        if self._is_exact(node):
            self._exact.update(node.outputs)
            unstored.mark(node, False, self._masks)
            self._nodes.append(node)
            return
        if node.op == "DynamicQuantizeLinear":
            self._exact.update(node.outputs[1:])
        for graph in node.subgraphs():
            self._keep_types_in(graph)
        reads, writes, narrow = self._choose(node)
        self._narrow = narrow or self._precision.narrow
        is_float16 = writes is Storage.NARROW and self._narrow == FLOAT16
        declared_inputs, program = list(node.inputs), node.attributes.get("program")
        results = self._retype_outputs(node, writes)
        if node.op in _MIXES_TYPES:
            self._retype_mixed_inputs(node, reads)
        elif node.op not in ("Cast", "DynamicQuantizeLinear"):  # These read any float.
            self._retype_equal_inputs(node, reads)
        if node.op == "Elementwise" and is_float16 and node.output not in self._inner:
            self._clip_scalars(node)
        unstored.mark(node, is_float16, self._masks)
        self._nodes.append(node)
        computed = list(node.outputs)
        if self._precision.watched:
            self._watch_clips(node, declared_inputs, program)
        for made, stored in zip(computed, results):
            if made is not stored:
                self._cast(made, stored)

    def _is_exact(self, node: Node) -> bool:
        if node.op in ("Shape", "Size"):
            return True
        from_exact = all(v.constant or v in self._exact for v in node.inputs if v)
        return bool(node.inputs) and from_exact and not node.subgraphs()

    def _choose(self, node: Node) -> Choice:
        precision, is_matrix = self._precision, node.op in _MATRIX
        has_input = any(value and value.dtype in KERNEL_FLOATS for value in node.inputs)
        can_change = has_input or node.op in ("Cast", "Elementwise")
        if not is_matrix and (_keeps_types(node) or not can_change):
            return KEPT
        if choice := self._exceptions.of(node):
            both = widest([choice.reads, choice.writes])
            return choice if node.op in _MIXES_TYPES else Choice(both, both, choice.narrow)
        if precision.others is Storage.FOLLOW:
            storage = self._in_a_mixed_mode(node)
            return Choice(storage, storage)
        if is_matrix:
            return Choice(Storage.NARROW if precision.narrow else Storage.OWN, precision.products)
        return Choice(precision.others, precision.others)

    def _in_a_mixed_mode(self, node: Node) -> Storage:
        usual = Storage.FOLLOW if node.op in _SIMPLE else Storage.OWN
        storage = self._exceptions.edited(node, Storage.NARROW if node.op in _MATRIX else usual)
        if storage is not Storage.FOLLOW:
            return storage
        first = node.inputs[0]
        is_narrowed = first in self._declared and first.dtype == self._precision.narrow
        return Storage.NARROW if is_narrowed else Storage.OWN

    def _dtype(self, value: Value, storage: Storage) -> Any:
        declared = self._declared.get(value, value.dtype)
        if storage is Storage.WIDE:
            return FLOAT32
        can_narrow = declared == FLOAT32 or (
            self._precision.narrows_bfloat16 and declared != FLOAT16
        )
        return self._narrow if storage is Storage.NARROW and can_narrow else declared

    def _is_kept_wide(self, value: Value | None) -> bool:
        return value in self._inner or value in self._masks.values

    def _computes_wide(self, node: Node) -> bool:
        """For a node whose floats have one type: whether that must be float32."""
        if _keeps_types(node):
            return False
        reads_inner = not self._inner.isdisjoint(node.inputs)
        return reads_inner or any(map(self._is_kept_wide, node.outputs))

    def _retype_outputs(self, node: Node, storage: Storage) -> list[Any]:
        """Returns the values to store. The node makes a float32 form of one if it must."""
        is_free = node.op in _MIXES_TYPES or node.op == "Cast"
        computes_wide = not is_free and self._computes_wide(node)
        results = list(node.outputs)
        for index, value in enumerate(results):
            if value is None or value.dtype not in KERNEL_FLOATS:
                continue
            # LayerNormalization's statistics stay float32.
            if (index > 0) if is_free else not _allows_float16(node, "outputs", index):
                continue
            if self._is_kept_wide(value) and (is_free or computes_wide):
                dtype = FLOAT32
            elif is_free and value in self._whole and storage is Storage.NARROW:
                continue
            else:
                dtype = self._dtype(value, storage)
            if dtype != value.dtype:
                self._declared[value] = value.dtype
                value.dtype = dtype
            if node.op == "Cast":
                node.attributes["to"] = onnx_type(dtype)
            if computes_wide and dtype != FLOAT32:
                node.outputs[index] = _copy(value, FLOAT32)
        return results

    def _retype_mixed_inputs(self, node: Node, storage: Storage) -> None:
        is_inner = node.op not in _MATRIX and node.output in self._inner
        if storage is not Storage.NARROW or is_inner:
            return
        for index, value in enumerate(node.inputs):
            if value is None or value.dtype not in KERNEL_FLOATS:
                continue
            is_kept = value in self._exact or value in self._whole or self._is_kept_wide(value)
            is_masking = self._precision.watched and self._masks.reads_as_mask(node, index)
            if is_kept or (is_masking and value.constant) or _needs_float32(node, index):
                continue
            node.inputs[index] = self._as(value, self._dtype(value, storage))

    def _retype_equal_inputs(self, node: Node, storage: Storage) -> None:
        if self._computes_wide(node):
            storage = Storage.WIDE
        for index, value in enumerate(node.inputs):
            if value is not None and value.dtype in KERNEL_FLOATS:
                wanted = self._dtype(value, storage)
                if storage is not Storage.OWN and not _allows_float16(node, "inputs", index):
                    wanted = self._dtype(value, Storage.OWN)
                node.inputs[index] = self._as(value, wanted)

    def _clip_scalars(self, node: Node) -> None:
        """A scalar is float32, unless it is too large, chosen, or compared with a float16."""
        inputs, clips = dict(enumerate(node.inputs)), self._precision.clips
        program = []
        for register, step in enumerate(node.attributes["program"], len(inputs)):
            name, operands = step[0], [i for i in operands_of(step) if i in inputs]
            is_mask = self._masks.has_register(node, register)
            if name == "Affine" and not is_mask:
                step = [*step[:2], *(clipping.clipped_number(number, clips) for number in step[2:])]
            program.append(step)
            for index in () if is_mask else operands:
                value = inputs[index]
                if not value.constant or value.dtype == FLOAT16 or value.size != 1:
                    continue
                if name in TEST_STEPS:
                    narrows = any(inputs[other].dtype == FLOAT16 for other in operands)
                else:
                    is_chosen = name == "Where" and node.output.dtype == FLOAT16
                    narrows = is_chosen or clipping.is_too_large(value.constant)
                if narrows:
                    node.inputs[index] = self._as(value, FLOAT16)
        node.attributes["program"] = program

    def _watch_clips(self, node: Node, declared_inputs: list[Any], program: Any) -> None:
        """If the node has a clipped constant, adds a twin without the clip, and compares them."""
        clipped = {
            index: old.constant
            for index, (old, new) in enumerate(zip(declared_inputs, node.inputs))
            if old and old.constant and new.dtype == FLOAT16 and clipping.is_too_large(old.constant)
        }
        if not clipped and program == node.attributes.get("program"):
            return
        inputs = list(node.inputs)
        for index, constant in clipped.items():
            inputs[index] = Value.of(inputs[index].name, clipping.unclipped(constant))
        outputs = [value and _copy(value, value.dtype, "unclipped") for value in node.outputs]
        made = outputs
        if node.op not in _MIXES_TYPES:
            inputs = [self._as(v, FLOAT32) if v and v.dtype == FLOAT16 else v for v in inputs]
            made = [_copy(v, FLOAT32) if v and v.dtype == FLOAT16 else v for v in outputs]
        attributes = {**node.attributes, **({} if program is None else {"program": program})}
        attributes.pop("unstored", None)
        self._nodes.append(Node(node.op, node.name, inputs, made, attributes))
        for index, (result, exact) in enumerate(zip(node.outputs, outputs)):
            if result is None:
                continue
            if made[index] is not exact:
                self._cast(made[index], exact)
            node.outputs[index] = _copy(result, result.dtype, "clipped")
            self._nodes.append(Node("Unclipped", node.name, [node.outputs[index], exact], [result]))

    def _keep_types_in(self, graph: Graph) -> None:
        for node in graph.nodes:
            node.inputs = [value and self._as_declared(value) for value in node.inputs]
            unstored.mark(node, False, self._masks)
            for inner in node.subgraphs():
                self._keep_types_in(inner)
        graph.outputs = list(map(self._as_declared, graph.outputs))

    def _as_declared(self, value: Value) -> Value:
        return self._as(value, self._declared.get(value, value.dtype))

    def _as(self, value: Value, dtype: Any) -> Value:
        if value.dtype == dtype:
            return value
        if (value, dtype) not in self._copies:
            if not value.constant:
                copy = _copy(value, dtype)
                self._cast(value, copy)
            elif dtype == FLOAT32:
                copy = Value.of(value.name, value.constant.astype(dtype))
            else:
                narrowed = clipping.narrowed(value.constant, dtype, self._precision.clips)
                copy = Value.of(value.name, narrowed)
            self._copies[value, dtype] = copy
        return self._copies[value, dtype]

    def _cast(self, source: Value, result: Value) -> None:
        cast = Node("Elementwise", result.name, [source], [result], {"program": []})
        unstored.mark(cast, False, self._masks)
        self._nodes.append(cast)


def _keeps_types(node: Node) -> bool:
    return node.op in _KEEPS_TYPES or any(name in node.attributes for name in _SETS_ITS_TYPE)


def _copy(value: Value, dtype: Any, suffix: str = "") -> Value:
    return dataclasses.replace(value, name=f"{value.name}/{suffix or dtype}", dtype=dtype)


def _needs_float32(node: Node, index: int) -> bool:
    """Scalars, coordinates, and what scales a product or is added to its codes."""
    if node.op in QUANT_PRODUCTS and (index == QUANT_SCALE or "zero_point" in node.attributes):
        return True
    value = node.inputs[index]
    return bool(value.constant and value.size == 1) or (node.op in _SAMPLING and index > 0)


def _allows_float16(node: Node, side: str, index: int) -> bool:
    schema = schema_of(node.op)
    if schema is None:
        return False
    formal = getattr(schema, side)
    parameter = formal[min(index, len(formal) - 1)]
    return "tensor(float16)" in parameter.types and parameter.name != "roi"
