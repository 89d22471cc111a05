"""Decides what becomes of a node: once inferred, it is folded, shared, lowered or kept."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from .._budget import MOST_GROWTH, over_budget
from .._dtypes import FLOAT64, KERNEL_FLOATS, TO_ACL
from .._errors import AtcError
from .._om.runtime import executor_operators
from .building import fold
from .building.builder import Builder, Session
from .building.infer import attributes_key
from .building.subgraphs import infer_control_flow
from .graph import Constant, Graph, Node, Value
from .lowering import Unsupported, lowerings
from .lowering.detection import WITHOUT_SCHEMA
from .lowering.opsets import lower_old_form
from .lowering.sequence_loops import loop_over_sequences, map_sequences
from .lowering.sequences import CONTAINER_OPERATORS, is_tensor
from .parsing.parser import parse_function, refusal
from .parsing.support import LOWERED_LATE
from .schemas import function_body
from .steps import as_step

_RANDOM = ("Random", "Bernoulli", "Multinomial", "Dropout")
_WIDENING = ("Cast", "DequantizeLinear")  # They take constants of 4 bits or FP8.
_INPUTS_IN_A_STEP, _BYTES_IN_A_STEP = 16, 4096
_MOST_SMALL_BYTES = 32 << 10
_NOT_FOR_FLOAT64 = frozenset({"LayerNormalization", "Softmax", "LogSoftmax"})


class Lowerer(Builder):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._made: dict[Hashable, list[Any]] = {}

    def rebuild(self, graph: Graph, inputs: Sequence[Any], scope: dict[Value, Value]) -> list[Any]:
        def find(values: Sequence[Any]) -> list[Any]:
            return [scope.get(value, value) for value in values]

        scope.update(zip(graph.inputs, inputs))
        for source in graph.nodes:
            self.name = source.name
            origin = f"node {source.name!r}"
            results = [value and Value(value.name, origin=origin) for value in source.outputs]
            node = _copy(source, find(source.inputs), results)
            first = len(self.nodes)
            try:
                self.session.check(node)
                outputs = self.emit(node, scope)
            except Unsupported as reason:
                self.session.refusals.append(refusal(source, str(reason)))
                outputs = node.outputs
            except AtcError:
                if not self.session.refusals:  # Otherwise it follows from one of those.
                    raise
                outputs = node.outputs
            self._credit(source, self.nodes[first:], [v for v in outputs if v not in node.inputs])
            scope.update((old, new) for old, new in zip(source.outputs, outputs) if old)
        return find(graph.outputs)

    def _credit(self, source: Node, made: list[Node], results: list[Any]) -> None:
        """If it made no node, it may share an earlier one that gives the same results."""
        shared = (value.producer for value in results if isinstance(value, Value))
        for node in made or filter(None, shared):
            node.parts |= {(source.name, source.op)}

    def emit(self, node: Node, scope: dict[Value, Value] | None = None) -> list[Any]:
        steps = max(1, len(node.outputs)) + len(node.inputs) // _INPUTS_IN_A_STEP
        self.session.steps.spend(steps, node.name)
        if node.op == "Constant":
            return [Value.of(node.output.name, node.attributes["value"])]
        if node.subgraphs():
            return self.control_flow(node, {} if scope is None else scope)
        if node.op in CONTAINER_OPERATORS:
            return [CONTAINER_OPERATORS[node.op](self, node)]
        if not all(map(is_tensor, node.inputs)):
            if node.op != "Identity":
                raise Unsupported("a sequence or an optional as its input")
            return node.inputs
        if node.op in WITHOUT_SCHEMA:
            return self._replacing(node, WITHOUT_SCHEMA[node.op](self, node))
        key = (
            node.op,
            attributes_key(node),
            *map(_identity, node.inputs),
            *map(bool, node.outputs),
        )
        key += (node.opset,)
        if key not in self._made or node.op.startswith(_RANDOM):
            self._made[key] = self._make(node)
        return self._made[key]

    def _make(self, node: Node) -> list[Any]:
        self._tidy_inputs(node)
        self.session.infer(node)
        for value in filter(None, (*node.inputs, *node.outputs)):
            is_folded = value.constant and node.op in _WIDENING and value.dtype.kind not in "OSUc"
            if value.dtype is not None and value.dtype not in TO_ACL and not is_folded:
                name = "string" if value.dtype.kind in "OSU" else value.dtype.name
                raise Unsupported(f"the type {name} of {value.name!r}")
        dims = node.output.dims if node.output else None
        if dims is not None and all(isinstance(dim, int) for dim in dims):
            array = np.array(dims, node.output.dtype).reshape(node.output.shape)
            return [Value.of(node.output.name, Constant.of(array))]
        if fold.can_fold(node):
            return self._folded(node)
        for lowering in (lower_old_form, *lowerings().get(node.op, ())):
            if (lowered := lowering(self, node)) is not None:
                return self._replacing(node, [lowered] if isinstance(lowered, Value) else lowered)
        if not _is_kept(node):
            return self._replacing(node, self._expand(node))
        if any(output and output.dtype is None for output in node.outputs):
            raise Unsupported("the type of its result is unknown")
        self.nodes.append(node)
        return node.outputs

    def _tidy_inputs(self, node: Node) -> None:
        """Forms that exporters write and ONNX's inference does not take."""
        if node.op == "Resize":  # Opset 11 has an empty tensor for an omitted input.
            node.inputs[1:] = [None if v and v.size == 0 else v for v in node.inputs[1:]]
        elif node.op == "Range":
            node.inputs = [self.op("Reshape", v, []) if v and v.rank else v for v in node.inputs]
        elif node.op == "STFT" and node.inputs[0].rank == 2:
            node.inputs[0] = self.op("Unsqueeze", node.inputs[0], [2])
        elif node.op == "Pad" and node.input(3):
            node.inputs[3] = self.cast(node.inputs[3], np.int64)

    def _replacing(self, node: Node, results: Sequence[Any]) -> list[Any]:
        for new, old in zip(results, node.outputs):
            if new and old:
                self.stand_in(new, old)
        return list(results[: len(node.outputs)])

    def _folded(self, node: Node) -> list[Value]:
        sources = [value and value.constant for value in node.inputs]
        given = [source for source in sources if source]
        made = sum(value.size * value.dtype.itemsize for value in node.outputs)
        what = f"folding node {node.name!r} ({node.op}) to a constant of {made:,} bytes"
        if made - sum(source.nbytes for source in set(given)) > MOST_GROWTH:
            raise over_budget(what, f"{MOST_GROWTH >> 30} GiB that one constant may add")

        def spend(work: int) -> None:
            if is_small:  # Each gear computes and holds its own.
                self.session.steps.spend(work // _BYTES_IN_A_STEP, node.name)
            else:
                self.session.budget.spend_bytes(work, what)

        is_small = made <= _MOST_SMALL_BYTES and all(source.is_small for source in given)
        for index, value in enumerate(node.outputs):
            function = functools.partial(fold.evaluate, node, index)
            tag = (node.op, attributes_key(node), index)
            work = fold.work_of(node.op, given, value.dtype, value.size)
            value.constant = Constant.derive(
                tag, function, sources, value.dtype, value.shape, work, spend
            )
            value.producer = None
        return node.outputs

    def _expand(self, node: Node) -> list[Any]:
        body = function_body(node)
        if body is None:
            types = ", ".join(value.dtype.name for value in node.inputs if value)
            raise Unsupported(f"no kernel for {node.op} on {types or 'no input'}")
        graph = parse_function(body, node)
        scope = dict(zip(graph.inputs, node.padded_inputs(len(graph.inputs))))
        for source in graph.nodes:
            inputs = [scope.get(value, value) for value in source.inputs]
            inner = _copy(source, inputs, [v and self._fresh(source.op) for v in source.outputs])
            inner.name = self.name
            scope.update((o, n) for o, n in zip(source.outputs, self.emit(inner, scope)) if o)
        results = (scope.get(value, value) for value in graph.outputs)
        return [output and next(results) for output in node.outputs]

    def control_flow(self, node: Node, scope: dict[Value, Value]) -> list[Any]:
        if node.op == "If" and (condition := node.inputs[0].scalar()) is not None:
            branch = node.attributes["then_branch" if condition else "else_branch"]
            return self.rebuild(branch, [], scope)
        if node.op == "SequenceMap":
            return map_sequences(self, node, scope)
        if node.op == "Loop" and not all(map(is_tensor, node.inputs[2:])):
            return loop_over_sequences(self, node, scope)

        def build(graph: Graph, inputs: list[Value]) -> Graph:
            inner = Lowerer(self.session)
            outputs = inner.rebuild(graph, inputs, scope)
            if not all(map(is_tensor, outputs)):
                raise Unsupported("a sequence or an optional as the result of its subgraph")
            return Graph(inputs, outputs, inner.nodes)

        if node.op not in executor_operators():
            raise Unsupported(f"no kernel for {node.op}")
        infer_control_flow(node, build, self.session.infer.unknown)
        self.nodes.append(node)
        return node.outputs


def _copy(node: Node, inputs: list[Any], outputs: list[Any]) -> Node:
    return Node(node.op, node.name, inputs, outputs, dict(node.attributes), node.opset)


def _identity(value: Value | None) -> Hashable:
    return value.constant.identity if value and value.constant else value


def _is_kept(node: Node) -> bool:
    if node.op in _NOT_FOR_FLOAT64 and node.inputs[0].dtype == FLOAT64:
        return False
    if node.op in LOWERED_LATE and node.inputs[0].dtype in KERNEL_FLOATS:
        return True
    return node.op in executor_operators() or node.op == "MaxPool" or as_step(node) is not None
