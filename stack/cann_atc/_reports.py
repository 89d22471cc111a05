"""Modes 1, 3 and 6, which compile nothing."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import onnx
from google.protobuf import json_format

from . import _om
from ._compiler.parsing import parser
from ._errors import BAD_MODEL, UNSUPPORTED, AtcError, Refusal, UnsupportedError, root_cause
from ._files import Spared, json_text, replacing
from ._onnx import opening, structure


def _write(path: str, document: Any, spared: Spared) -> None:
    with replacing(path, spared) as draft:
        draft.write_text(json_text(document) + "\n")


def write_json(source: str, path: str, is_onnx: bool, with_shapes: bool, spared: Spared) -> None:
    """The model without its weights' data."""
    if not is_onnx or _om.is_om(source):
        om = _om.read(source)
        _write(path, {"version": om.version, **om.model, "plan": om.plan}, spared)
        return
    proto, origin = opening.read_message(source)
    spared.update(origin.files())
    if with_shapes:
        proto = _with_shapes(proto)
    for tensor in proto.graph.initializer:
        for field, _ in tensor.ListFields():
            if field.name.endswith("_data") and field.name != "external_data":
                tensor.ClearField(field.name)
    _write(path, json_format.MessageToDict(proto, preserving_proto_field_name=True), spared)


def _with_shapes(proto: onnx.ModelProto) -> onnx.ModelProto:
    try:
        return onnx.shape_inference.infer_shapes(proto)
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError) as error:
        raise AtcError(BAD_MODEL, f"its shapes cannot be inferred: {root_cause(error)}") from error


def has_open_shapes(path: Path) -> bool:
    """Whether the shape of some tensor is known only as the model runs."""
    graphs = _om.read(path, verify=False).model["graphs"]
    return any(value.get("shape") is None for graph in graphs for value in graph["values"])


def describe(path: str) -> list[str]:
    om = _om.read(path)
    info = om.model.get("info", {})
    memory = max(plan["size"] for plan in om.plan)

    def listed(*keys: str) -> str:
        return ", ".join(f"{key}[{info.get(key, '')}]" for key in keys)

    return [
        "============ Display Model Info start ============",
        f"Original Atc command line: {info.get('command', '')}",
        f"system   info: {listed('atc_version', 'soc_version', 'framework_type', 'precision')}.",
        f"resource info: memory_size[{memory} B], weight_size[{om.sizes['weights']} B].",
        "om       info: "
        + ", ".join(f"{key}_section_size[{size} B]" for key, size in om.sizes.items())
        + ".",
        "============ Display Model Info end   ============",
    ]


def pre_check(model: str, report: str, spared: Spared) -> None:
    if refused := write_check_report(model, report, spared):
        raise UnsupportedError(refused)


def write_check_report(
    source: str, path: str, spared: Spared, known: list[Refusal] | None = None
) -> list[Refusal]:
    model = opening.open_model(source)
    spared.update(opening.origin_of(model).files())
    refused = known or parser.refusals(model)
    causes = {node.name: node.reason or f"{node.qualified_op} is not supported" for node in refused}
    entries = []
    for node in (node for graph in structure.graphs(model.graph) for node in graph):
        entry: dict[str, Any] = {
            "name": structure.name_of(node),
            "type": node.op_type,
            "result": "success",
        }
        if cause := causes.get(entry["name"]):
            entry.update(result="failed", cause={"code": UNSUPPORTED, "message": cause})
        entries.append(entry)
    failed = sum("cause" in entry for entry in entries)
    summary = {"name": model.graph.name or "", "result": "failed" if refused else "success"}
    counts = {"total": len(entries), "pass": len(entries) - failed, "fail": failed}
    _write(path, {**summary, **counts, "op": entries}, spared)
    return refused
