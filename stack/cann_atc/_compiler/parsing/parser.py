"""Stage 1: an ONNX model becomes our graph, with every operator in its newest form."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
import onnx_ir as ir

from ..._errors import BAD_MODEL, UNSUPPORTED, AtcError, Refusal, UnsupportedError
from ..._onnx import structure
from ..graph import Constant, Graph, Node, Value
from ..schemas import NEWEST_OPSET, schema_of
from . import card_operators, old_opsets
from .support import is_supported

OLDEST_OPSET = 7
_DEFAULT_DOMAINS = ("", "ai.onnx")
_Kind = ir.AttributeType


def parse(model: ir.Model) -> Graph:
    """Nodes that are not supported are kept, for `check_support` to list if they are needed."""
    opsets = {**model.opset_imports}
    opset = next((opsets[domain] for domain in _DEFAULT_DOMAINS if domain in opsets), None)
    if opset is None and any(node.domain in _DEFAULT_DOMAINS for node in model.graph):
        raise AtcError(BAD_MODEL, "the model does not say which ONNX opset it uses")
    if opset is not None and not 1 <= opset <= NEWEST_OPSET:
        message = f"the model has opset {opset}, but the installed onnx knows 1 to {NEWEST_OPSET}"
        raise AtcError(BAD_MODEL, message, "upgrade onnx, or export at an older opset")
    for value in model.graph.inputs:
        if value.type is not None and not isinstance(value.type, ir.TensorType):
            kind = type(value.type).__name__.removesuffix("Type").lower()
            raise AtcError(UNSUPPORTED, f"the {kind} type of input {value.name!r} is not supported")
    graph = _Parser({**opsets, "": opset or NEWEST_OPSET}).graph(model.graph)
    graph.inputs = [value for value in graph.inputs if value.constant is None]
    return graph


def parse_function(body: onnx.FunctionProto, caller: Node) -> Graph:
    defaults = {
        name: ir.serde.deserialize_attribute(attribute.default_value).value
        for name, attribute in schema_of(caller.op).attributes.items()
        if attribute.default_value.type
    }
    opsets = {"": NEWEST_OPSET, **{entry.domain: entry.version for entry in body.opset_import}}
    function = ir.serde.deserialize_function(body)
    return _Parser(opsets, {**defaults, **caller.attributes}).graph(function.graph)


def refusal(node: Node, reason: str = "") -> Refusal:
    domain, _, op = node.op.rpartition("::")
    return Refusal(node.name, op, f"{domain or 'ai.onnx'}::{node.opset}::{op}", reason)


def _unsupported(graph: Graph) -> list[Refusal]:
    found = []
    for node in graph.walk():
        if not is_supported(node.op):
            found.append(refusal(node))
        elif reason := old_opsets.why_not(node, OLDEST_OPSET):
            found.append(refusal(node, reason))
    return found


def refusals(model: ir.Model) -> list[Refusal]:
    """The nodes whose operators we lack, in subgraphs too."""
    return _unsupported(parse(model))


def check_support(graph: Graph) -> None:
    if found := _unsupported(graph):
        raise UnsupportedError(found)


class _Parser:
    def __init__(self, opsets: dict[str, int], arguments: Mapping[str, Any] | None = None) -> None:
        self._opsets, self._arguments = opsets, arguments or {}
        self._values: dict[ir.Value, Value] = {}

    def graph(self, graph: ir.Graph) -> Graph:
        for name, value in graph.initializers.items():
            self._values[value] = Value.of(name, _constant(value.const_value, name))
        for value in graph.inputs:
            self._values.setdefault(value, _declared(value))
        nodes = [parsed for node in graph for parsed in self._node(node)]
        for source, output in zip(graph.outputs, self._find(graph.outputs)):
            if output.producer and isinstance(source.type, ir.TensorType):  # Only for a dump.
                declared = _declared(source)
                output.dtype, output.shape = declared.dtype, declared.shape
        outputs = self._find(graph.outputs)
        return Graph(self._find(graph.inputs), outputs, card_operators.spell_out(nodes, outputs))

    def _find(self, values: Sequence[ir.Value | None]) -> list[Any]:
        return [None if value is None else self._values[value] for value in values]

    def _node(self, source: ir.Node) -> list[Node]:
        domain = "" if source.domain in _DEFAULT_DOMAINS else source.domain
        outputs = [Value(value.name) if value.name else None for value in source.outputs]
        self._values.update((old, new) for old, new in zip(source.outputs, outputs) if new)
        found = {name: self._attribute(value) for name, value in source.attributes.items()}
        node = Node(
            f"{domain}::{source.op_type}" if domain else source.op_type,
            structure.name_of(source),
            _without_trailing_gaps(self._find(source.inputs)),
            _without_trailing_gaps(outputs),
            {name: value for name, value in found.items() if value is not None},
            self._opsets.get(domain, 1),
        )
        _check_attribute_kinds(source, schema_of(node.op, node.opset))
        if node.op == "Constant":
            _fill_constant(node)
        return old_opsets.upgrade(node) if node.outputs else []

    def _attribute(self, attribute: ir.Attr) -> Any:
        if attribute.is_ref():
            return self._arguments.get(attribute.ref_attr_name or "")
        if attribute.type == _Kind.TENSOR:
            return _constant(attribute.value, attribute.name)
        if attribute.type == _Kind.GRAPH:
            return self.graph(attribute.value)
        value = attribute.value
        return list(value) if isinstance(value, (list, tuple)) else value


def _check_attribute_kinds(node: ir.Node, schema: Any) -> None:
    declared = schema.attributes if schema else {}
    for name, attribute in node.attributes.items():
        if name not in declared or attribute.is_ref() or attribute.value is None:
            continue
        found, wanted = attribute.type.name, declared[name].type.name
        # Exporters write whole numbers as integers, and give an empty list any type.
        if wanted in (found, found.replace("INT", "FLOAT")):
            continue
        if not (found.endswith("S") and wanted.endswith("S") and not attribute.value):
            cause = f"attribute {name!r} has the type {found}, but must have {wanted}"
            raise AtcError(BAD_MODEL, f"node {structure.label(node)}: {cause}")


def _without_trailing_gaps(values: list[Any]) -> list[Any]:
    while values and values[-1] is None:
        values.pop()
    return values


def _fill_constant(node: Node) -> None:
    kind, data = next(iter(node.attributes.items()), ("no value", None))
    dtype = {"value_int": np.int64, "value_float": np.float32, "value_string": object}
    if kind.removesuffix("s") in dtype:
        data = Constant.of(data, dtype[kind.removesuffix("s")])
    if not isinstance(data, Constant):
        raise UnsupportedError([refusal(node, f"it has {kind}")])
    node.attributes = {"value": data}


def _declared(value: ir.Value) -> Value:
    name = value.name or ""
    if not isinstance(value.type, ir.TensorType) or value.dtype == ir.DataType.UNDEFINED:
        return Value(name)
    shape = None
    if value.shape is not None:
        dims = [dim if isinstance(dim, int) else dim.value or "" for dim in value.shape]
        shape = tuple("" if isinstance(dim, int) and dim < 0 else dim for dim in dims)
    return Value(name, value.type.dtype.numpy(), shape)


def _constant(tensor: Any, name: str) -> Constant:
    def read() -> np.ndarray:
        try:
            return tensor.numpy()
        except (ValueError, AssertionError) as error:
            raise AtcError(BAD_MODEL, f"tensor {name!r} is damaged: {error}") from error

    try:
        dtype, shape = tensor.dtype.numpy(), tensor.shape.numpy()
    except (TypeError, ValueError) as error:
        raise AtcError(BAD_MODEL, f"tensor {name!r} has no known type: {error}") from error
    if min(shape, default=0) < 0:
        raise AtcError(BAD_MODEL, f"tensor {name!r} has the shape {list(shape)}")
    return Constant(dtype, shape, read)
