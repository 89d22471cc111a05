"""--out_nodes and --output_type."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np

from ..._errors import UNKNOWN_NAME, AtcError, nearest
from ..graph import Graph, Value
from .options import bad_value, choose, items

_TYPES = {
    "FP32": "float32",
    "FP16": "float16",
    "DOUBLE": "float64",
    **{f"{u}INT{bits}": f"{u.lower()}int{bits}" for u in ("", "U") for bits in (8, 16, 32, 64)},
}


def select_outputs(graph: Graph, out_nodes: Any) -> Graph:
    """The graph cut down to what its chosen outputs need."""
    tensors = {value.name: value for value in (*graph.inputs, *graph.outputs)}
    tensors.update((value.name, value) for node in graph.nodes for value in node.outputs if value)
    names = items(out_nodes)
    outputs = [
        tensors.get(name) or _node_output(graph, name, "out_nodes", tensors) for name in names
    ]
    if len({name in tensors for name in names}) > 1:
        raise bad_value("out_nodes", out_nodes, "it mixes node:index with tensor names")
    chosen = dataclasses.replace(graph, outputs=outputs or graph.outputs)
    chosen.remove_dead_nodes()
    return chosen


def _node_output(graph: Graph, entry: str, flag: str, tensors: dict[str, Value]) -> Value:
    name, _, index = (part.strip() for part in entry.rpartition(":"))
    nodes = {node.name: node for node in graph.nodes}
    if not index.isdecimal() or name not in nodes:
        known = [*tensors, *(f"{each}:0" for each in nodes)]
        message = f"--{flag} names {entry!r}, which is not in the model"
        raise AtcError(UNKNOWN_NAME, message, nearest(entry, known))
    outputs = nodes[name].outputs
    if int(index) >= len(outputs) or outputs[int(index)] is None:
        raise bad_value(flag, entry, f"node {name!r} has no output {index}")
    return outputs[int(index)]


def output_types(graph: Graph, output_type: Any) -> list[np.dtype | None]:
    """The type that is asked for each output, if any."""
    entries = items(output_type)
    if len(entries) == 1 and ":" not in entries[0]:
        return [_dtype(entries[0])] * len(graph.outputs)
    tensors, types = {value.name: value for value in graph.outputs}, {}
    for entry in entries:
        name, _, dtype = (part.strip() for part in entry.rpartition(":"))
        value = tensors.get(name) or _node_output(graph, name, "output_type", tensors)
        if value not in graph.outputs:
            raise bad_value("output_type", entry, "that is not an output; add it to --out_nodes")
        types[value] = _dtype(dtype)
    return [types.get(value) for value in graph.outputs]


def _dtype(name: str) -> np.dtype:
    return np.dtype(_TYPES[choose("output_type", name.upper(), _TYPES)])


def reported_name(value: Value, out_nodes: Any) -> str:
    """node:index:tensor, or just the node:index by which --out_nodes chose it."""
    node = value.producer
    place = f"{node.name}:{node.outputs.index(value)}" if node else f"{value.name}:0"
    return place if place in items(out_nodes) else f"{place}:{value.name}"
