"""Turns a loaded model into a checked one, without weights, in which every value has a type."""

from __future__ import annotations

import contextlib
import re
from collections import ChainMap
from collections.abc import Iterator

import onnx
import onnx.inliner
import onnx.version_converter
import onnx_ir as ir

from .. import _load
from .._errors import BAD_MODEL, BAD_VALUE, AtcError
from . import iree, syntax

# Each round gives ranks to the loops that follow those of the round before.
_MOST_INFERENCE_ROUNDS = 16


def tidy(model: ir.Model) -> None:
    """Respells what runtimes accept, but ONNX's tools or IREE do not."""
    if "ai.onnx" in model.opset_imports:
        model.opset_imports.setdefault("", model.opset_imports.pop("ai.onnx"))
    model.ir_version = max(model.ir_version, 4)  # Before that, an initializer had to be an input.
    for graph in _load.graphs(model.graph):
        graph.name = graph.name or "main"
        for node in graph:
            node.name = _load.name_of(node)  # For ONNX's messages.
            if node.op_type != "Loop":
                while node.inputs and node.inputs[-1] is None:
                    node.resize_inputs(len(node.inputs) - 1)
        values = [*graph.inputs, *(value for node in graph for value in node.outputs)]
        for value in values:
            if any(isinstance(size, int) and size < 0 for size in value.shape or ()):
                value.shape = ir.Shape(
                    None if isinstance(size, int) and size < 0 else size for size in value.shape
                )


def opset_of(model: onnx.ModelProto) -> int | None:
    return next((entry.version for entry in model.opset_import if not entry.domain), None)


def nodes(root: onnx.GraphProto) -> Iterator[onnx.NodeProto]:
    return (node for graph in graphs(root) for node in graph.node)


def graphs(root: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    yield root
    for node in root.node:
        for attribute in node.attribute:
            for graph in subgraphs(attribute):
                yield from graphs(graph)


def subgraphs(attribute: onnx.AttributeProto) -> list[onnx.GraphProto]:
    return [attribute.g] if attribute.HasField("g") else list(attribute.graphs)


@contextlib.contextmanager
def _refusing(code: str, what: str, remedy: str = "") -> Iterator[None]:
    """ONNX's C++ raises errors of many kinds, each of many lines."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        cause = str(error).replace("\n\n==> Context: Bad node spec for node.", ";")
        cause = re.sub(r"\[\w+Error\] |Inference error\(s\): |^\S+:\d+: .*? failed: ", "", cause)
        first = cause.strip().partition("\n")[0]
        shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in first[:400])
        raise AtcError(code, f"{what}: {shown}", remedy) from error


def serialize(model: ir.Model) -> onnx.ModelProto:
    with _refusing(BAD_MODEL, "the model is not valid ONNX"):
        return ir.serde.serialize_model(model)


def check_definitions(model: onnx.ModelProto) -> None:
    # The checker wants a rank for each input and output, which runtimes do not.
    checked = onnx.ModelProto()
    checked.CopyFrom(model)
    checked.ir_version = min(checked.ir_version, onnx.IR_VERSION)
    for value in checked.graph.output:
        value.type.CopyFrom(onnx.helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, []))
    for value in checked.graph.input:
        if value.type.HasField("tensor_type"):
            value.type.tensor_type.shape.SetInParent()
    with _refusing(BAD_MODEL, "the model is not valid ONNX", "--no-verify imports it as it is"):
        onnx.checker.check_model(checked)


def upgrade(model: onnx.ModelProto, opset: int) -> onnx.ModelProto:
    current, newest = opset_of(model), onnx.defs.onnx_opset_version()
    if current in (None, opset):
        return model
    if not current <= opset <= newest:
        raise AtcError(
            BAD_VALUE,
            f"--opset-version is {opset}, but must be from the model's own, {current}, to {newest}",
            "`cann-onnx convert` lowers an opset" if opset < current else "",
        )
    with _refusing(BAD_MODEL, f"cannot convert the model to opset {opset}"):
        return onnx.version_converter.convert_version(model, opset)


def expand_functions(model: onnx.ModelProto) -> onnx.ModelProto:
    """Replaces operators that IREE lacks with the bodies that ONNX defines for them."""
    wanted = {node.op_type for node in nodes(model.graph) if not node.domain} & iree.EXPANDED
    if not wanted:
        return model
    with _refusing(BAD_MODEL, f"cannot expand {', '.join(sorted(wanted))}"):
        return onnx.inliner.inline_selected_functions(
            model, [("", op) for op in wanted], inline_schema_functions=True
        )


def infer_types(model: onnx.ModelProto, verify: bool, data_prop: bool) -> onnx.ModelProto:
    remedy = "--no-verify imports it as it is" if verify else ""
    for _ in range(_MOST_INFERENCE_ROUNDS):
        with _refusing(BAD_MODEL, "the model's types do not agree", remedy):
            model = onnx.shape_inference.infer_shapes(model, verify, verify, data_prop)
        if not _rank_loop_results(model.graph):
            break
    return model


def _rank_loop_results(root: onnx.GraphProto) -> bool:
    """ONNX gives no shape to what a Loop carries, and IREE compiles no tensor without a rank.

    A result is the initial value or the body's last, so it has the sizes on which those agree.
    """
    loops = [node for node in nodes(root) if node.op_type == "Loop" and not node.domain]
    changed = False

    def visit(graph: onnx.GraphProto, outer: ChainMap[str, onnx.TypeProto]) -> None:
        nonlocal changed
        types = outer.new_child(types_in(graph))
        for node in graph.node:
            for body in (inner for each in node.attribute for inner in subgraphs(each)):
                if node.op_type == "Loop" and not node.domain:
                    carried = zip(node.input[2:], body.input[2:], body.output[1:], node.output)
                    for first, argument, last, result in carried:
                        if first in types and result in types:
                            changed |= _rank(types[first], argument.type, last.type, types[result])
                visit(body, types)

    if loops:
        visit(root, ChainMap())
    return changed


def _rank(
    initial: onnx.TypeProto, argument: onnx.TypeProto, last: onnx.TypeProto, result: onnx.TypeProto
) -> bool:
    before, after = syntax.dims_of(initial.tensor_type), syntax.dims_of(last.tensor_type)
    if before is None or after is None or len(before) != len(after):
        return False
    agreed = [size if size == other else None for size, other in zip(before, after)]
    unranked = [each for each in (argument, result) if not each.tensor_type.HasField("shape")]
    for each in unranked:
        each.CopyFrom(onnx.helper.make_tensor_type_proto(initial.tensor_type.elem_type, agreed))
    return bool(unranked)


def types_in(graph: onnx.GraphProto) -> dict[str, onnx.TypeProto]:
    types = {
        tensor.name: onnx.helper.make_tensor_type_proto(tensor.data_type, tensor.dims)
        for tensor in graph.initializer
    }
    for value in (*graph.value_info, *graph.output, *graph.input):
        if value.type.WhichOneof("value"):
            types[value.name] = value.type
    return types
