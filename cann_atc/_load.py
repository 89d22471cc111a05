"""Reads an ONNX file into a checked, sorted `onnx_ir` model. Side data is not read."""

from __future__ import annotations

import logging
import mmap
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Union

import onnx
import onnx_ir as ir
from google.protobuf.message import DecodeError
from onnx_ir.passes.common import InlinePass

from . import _wire
from ._errors import BAD_MODEL, AtcError, root_cause

Source = Union[str, "os.PathLike[str]", onnx.ModelProto]

MOST_SUBGRAPH_DEPTH = 12  # An .om nests 64 deep, and a subgraph takes four of those levels.
MOST_FUNCTION_DEPTH = 32
MOST_INLINED_NODES = 1_000_000
_MOST_SHOWN = 8  # Nodes of a cycle.

# What it warns of is reported here as an error.
logging.getLogger("onnx_ir.serde").setLevel(logging.ERROR)


def load(source: Source, data_dir: str | os.PathLike[str] | None = None) -> ir.Model:
    """The model with its side data checked, its functions inlined and its nodes sorted."""
    model = read(source, data_dir)
    check_side_data(model, None if isinstance(source, onnx.ModelProto) else source)
    put_in_order(model)
    return model


def put_in_order(model: ir.Model) -> None:
    """Inlines the functions and sorts the nodes. Refuses a dangling name or a cycle."""
    inline_functions(model)
    for node, name in dangling_names(model.graph):
        reader = f"node {label(node)} reads" if node else "the graph returns"
        raise AtcError(BAD_MODEL, f"{reader} {name!r}, which nothing defines")
    sort(model.graph)


def read(
    source: Source,
    data_dir: str | os.PathLike[str] | None = None,
    skipped: _wire.Spans | None = None,
) -> ir.Model:
    """The model as it is in the file. `_wire.parse` describes `skipped`."""
    if isinstance(source, onnx.ModelProto):
        proto, name, folder = source, "the model", Path.cwd()
    else:
        proto, name, folder = read_proto(source, skipped), str(source), Path(source).parent
    if not proto.HasField("graph") or not proto.graph.output:
        raise AtcError(BAD_MODEL, f"{name} is not an ONNX model: it has no graph with outputs")
    try:
        model = ir.serde.deserialize_model(proto)
    except Exception as error:
        raise AtcError(BAD_MODEL, f"{name} is not valid ONNX: {root_cause(error)}") from error
    if any(isinstance(text, bytes) for text in _names(model)):  # As protobuf gives bad UTF-8.
        raise AtcError(BAD_MODEL, f"{name} is damaged: a name in it is not UTF-8")
    for tensor in tensors(model):
        if isinstance(tensor, ir.ExternalTensor):
            tensor.base_dir = os.path.abspath(data_dir or folder)
    return model


def read_proto(
    source: str | os.PathLike[str], skipped: _wire.Spans | None = None
) -> onnx.ModelProto:
    path = Path(source)
    try:
        if path.exists() and not path.is_file():
            raise OSError("it is not a regular file")
        if path.stat().st_size == 0:
            raise OSError("it is empty")
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
            try:
                return _wire.parse(data, skipped)
            except DecodeError as error:
                raise AtcError(BAD_MODEL, f"{path} {_what_it_is(data[:64], error)}") from None
    except OSError as error:
        raise AtcError(BAD_MODEL, f"cannot read {path}: {error.strerror or error}") from error


def _names(model: ir.Model) -> Iterator[object]:
    yield from model.opset_imports
    for graph in all_graphs(model):
        yield graph.name
        for value in (*graph.inputs, *graph.initializers.values(), *graph.outputs):
            yield value.name
            yield from (getattr(dim, "value", dim) for dim in value.shape or ())
        for node in graph:
            yield from (node.name, node.op_type, node.domain, *node.attributes)
            yield from (value.name for value in (*node.inputs, *node.outputs) if value is not None)


def all_graphs(model: ir.Model) -> Iterator[ir.Graph]:
    """Those of the model's functions too."""
    for root in (model.graph, *(function.graph for function in model.functions.values())):
        yield from graphs(root)


def _what_it_is(start: bytes, error: DecodeError) -> str:
    if start.startswith((b"SNOM", b"IMOD")):
        return "is a compiled .om, not an ONNX model"
    if start.startswith(b"PK"):
        return "is a zip archive, such as a PyTorch checkpoint, not an ONNX model"
    if start.startswith(b"version https://git-lfs"):
        return "is a Git LFS pointer, not an ONNX model: run `git lfs pull`"
    if "depth" in str(error).lower():
        return f"nests subgraphs too deeply: the limit is {MOST_SUBGRAPH_DEPTH}"
    return "is not an ONNX model, or is cut short or damaged"


def label(node: ir.Node) -> str:
    return f"{name_of(node)!r} ({node.op_type})"


def name_of(node: ir.Node) -> str:
    return node.name or next((value.name for value in node.outputs if value.name), node.op_type)


def subgraphs(node: ir.Node) -> Iterator[ir.Graph]:
    for attribute in node.attributes.values():
        if attribute.type == ir.AttributeType.GRAPH and not attribute.is_ref():
            yield attribute.value
        elif attribute.type == ir.AttributeType.GRAPHS and not attribute.is_ref():
            yield from attribute.value


def graphs(graph: ir.Graph) -> Iterator[ir.Graph]:
    """The graph and all that are nested in it."""
    pending = [(graph, 0)]
    while pending:
        graph, depth = pending.pop()
        if depth > MOST_SUBGRAPH_DEPTH:
            raise AtcError(BAD_MODEL, f"subgraphs nest past the limit of {MOST_SUBGRAPH_DEPTH}")
        yield graph
        pending += [(inner, depth + 1) for node in graph for inner in subgraphs(node)]


def tensors(model: ir.Model) -> Iterator[ir.TensorProtocol]:
    """Every initializer and tensor attribute."""
    for graph in all_graphs(model):
        for value in graph.initializers.values():
            if value.const_value is not None:
                yield value.const_value
        for node in graph:
            for attribute in node.attributes.values():
                if attribute.type == ir.AttributeType.TENSOR and not attribute.is_ref():
                    yield attribute.value


def check_side_data(model: ir.Model, path: str | os.PathLike[str] | None = None) -> None:
    # A model hub's cache links both the model and its side data into one other folder.
    linked = [Path(path).resolve().parent] if path else []
    for tensor in tensors(model):
        if not isinstance(tensor, ir.ExternalTensor):
            continue
        location = os.fspath(tensor.location)
        what = f"the side data {location!r} of tensor {tensor.name!r}"
        if "\0" in location:
            raise AtcError(BAD_MODEL, f"{what} is not a path")
        file = Path(os.path.realpath(tensor.path))
        leaves = os.path.isabs(location) or os.path.normpath(location).split(os.sep)[0] == ".."
        if leaves or not any(map(file.is_relative_to, [Path(tensor.base_dir).resolve(), *linked])):
            raise AtcError(BAD_MODEL, f"{what} leaves the model's folder")
        if not file.is_file():
            raise AtcError(BAD_MODEL, f"{what} is missing", f"put it in {tensor.base_dir}")
        if tensor.length not in (None, 0, tensor.nbytes):
            raise AtcError(BAD_MODEL, f"{what} has {tensor.length} bytes, not {tensor.nbytes}")
        if not 0 <= (tensor.offset or 0) <= file.stat().st_size - tensor.nbytes:
            raise AtcError(BAD_MODEL, f"{what} is cut short")


def inline_functions(model: ir.Model) -> None:
    if not model.functions:
        return
    measured: dict[ir.OperatorIdentifier, tuple[int, int]] = {}

    def measure(graph: ir.Graph, callers: tuple[ir.OperatorIdentifier, ...]) -> tuple[int, int]:
        """The number of nodes after inlining, and the depth of calls."""
        size = depth = 0
        for node in (node for inner in graphs(graph) for node in inner):
            callee = node.op_identifier()
            if callee in callers:
                raise AtcError(BAD_MODEL, f"the function {node.op_type!r} calls itself")
            if callee not in model.functions:
                size += 1
                continue
            if callee not in measured and len(callers) < MOST_FUNCTION_DEPTH:
                measured[callee] = measure(model.functions[callee].graph, (*callers, callee))
            if callee not in measured or measured[callee][1] >= MOST_FUNCTION_DEPTH:
                raise AtcError(BAD_MODEL, f"functions nest past the limit of {MOST_FUNCTION_DEPTH}")
            size, depth = size + measured[callee][0], max(depth, measured[callee][1] + 1)
        return size, depth

    if measure(model.graph, ())[0] > MOST_INLINED_NODES:
        raise AtcError(BAD_MODEL, f"inlining passes the limit of {MOST_INLINED_NODES:,} nodes")
    try:
        InlinePass()(model)
    except Exception as error:
        raise AtcError(BAD_MODEL, f"cannot inline a function: {root_cause(error)}") from error


def dangling_names(root: ir.Graph) -> Iterator[tuple[ir.Node | None, str]]:
    """Each name that nothing defines, with the node that reads it (None for a graph's output)."""
    for graph in graphs(root):
        readers = [(node, value) for node in graph for value in node.inputs]
        for node, value in [*readers, *((None, value) for value in graph.outputs)]:
            if value is None or value.producer() is not None:
                continue
            if not value.is_graph_input() and not value.is_initializer():
                yield node, value.name or ""


def sort(graph: ir.Graph) -> None:
    try:
        graph.sort()
    except ValueError:
        listed = describe_cycle(find_cycle(graph))
        raise AtcError(BAD_MODEL, f"the graph has a cycle: {listed}") from None


def describe_cycle(cycle: list[ir.Node]) -> str:
    shown = list(map(label, cycle[:_MOST_SHOWN]))
    if rest := cycle[_MOST_SHOWN:]:
        shown.append(f"{len(rest):,} more")
    return " -> ".join([*shown, *shown[:1]])


def find_cycle(root: ir.Graph) -> list[ir.Node]:
    """Nodes of which each feeds the next, and the last the first; empty if there are none."""

    def feeders(node: ir.Node) -> Iterator[ir.Node]:
        producers = [value.producer() for value in node.inputs if value is not None]
        yield from (producer for producer in producers if producer is not None)
        for graph in subgraphs(node):
            yield from graph

    done: set[ir.Node] = set()
    for start in root:
        path = {start: feeders(start)}
        while path:
            node = next(reversed(path))
            feeder = next(path[node], None)
            if feeder is None:
                done.add(path.popitem()[0])
            elif feeder in path:
                nodes = list(path)
                return nodes[nodes.index(feeder) :][::-1]
            elif feeder not in done:
                path[feeder] = feeders(feeder)
    return []
