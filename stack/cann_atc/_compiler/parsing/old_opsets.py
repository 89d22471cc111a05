"""Gives a node of an older opset the inputs and attributes that mean the same in the newest.

Softmax and Resize also need shapes or scales for that, so `_lowering/opsets.py` finishes them.
"""

from __future__ import annotations

import numpy as np

from ..graph import Constant, Node, Value
from ..schemas import schema_of

_REDUCTIONS = "L1 L2 LogSum LogSumExp Max Mean Min Prod SumSquare"
_LIKE_INPUT = None
# For each operator: the opset in which attributes became its inputs 1, 2..., and their type.
MOVED_TO_INPUTS: dict[str, tuple[int, dict[str, type | None]]] = {
    **{f"Reduce{kind}": (18, {"axes": np.int64}) for kind in _REDUCTIONS.split()},
    "ReduceSum": (13, {"axes": np.int64}),
    "Clip": (11, {"min": _LIKE_INPUT, "max": _LIKE_INPUT}),
    "Dropout": (12, {"ratio": np.float32}),
    "Pad": (11, {"pads": np.int64, "value": _LIKE_INPUT}),
    "Slice": (10, {"starts": np.int64, "ends": np.int64, "axes": np.int64}),
    "Split": (13, {"split": np.int64}),
    "Squeeze": (13, {"axes": np.int64}),
    "TopK": (10, {"k": np.int64}),
    "Unsqueeze": (13, {"axes": np.int64}),
    "Upsample": (9, {"scales": np.float32}),
}


def why_not(node: Node, oldest: int) -> str | None:
    """Why the node's opset rules it out, if it does."""
    opset = node.opset or oldest
    if opset < oldest and node.op != "CastLike":
        then, later = schema_of(node.op, opset), schema_of(node.op, oldest)
        if not then or not later or then.since_version != later.since_version:
            return f"opsets before {oldest} are not supported"
    if node.op == "Scan" and opset < 9:
        return "the batched Scan of opset 8"
    if node.op == "BatchNormalization" and opset < 14 and len(node.outputs) > 1:
        return "exported in training mode"
    return None


def upgrade(node: Node) -> list[Node]:
    """The node, after any that its new inputs need."""
    opset, attributes, before = node.opset or 0, node.attributes, []
    since, moved = MOVED_TO_INPUTS.get(node.op, (0, {}))
    for index, (name, dtype) in enumerate(moved.items() if opset < since else (), 1):
        if name not in attributes:
            continue
        data = attributes.pop(name)
        constant = Constant.of([data] if name == "k" else data, dtype or np.float32)
        value = Value.of(f"{node.name}/{name}", constant)
        if dtype is _LIKE_INPUT:
            inputs, value = [value, node.input(0)], Value(value.name)
            before.append(Node("CastLike", node.name, inputs, [value]))
        node.inputs = [*node.padded_inputs(index), value]

    if node.op == "Upsample" or (node.op == "Resize" and opset < 11):
        node.op, node.inputs = "Resize", [node.input(0), None, node.input(1)]
        attributes.update(coordinate_transformation_mode="asymmetric", nearest_mode="floor")
    elif node.op == "Scatter":
        node.op = "ScatterElements"
    elif node.op == "Split" and len(node.inputs) == 1:
        attributes.setdefault("num_outputs", len(node.outputs))
    elif node.op in ("Softmax", "LogSoftmax", "Hardmax") and opset < 13:
        attributes.setdefault("axis", 1)
    elif node.op == "RoiAlign" and opset < 16:
        attributes["coordinate_transformation_mode"] = "output_half_pixel"
    elif node.op == "GridSample" and opset < 20:
        attributes["mode"] = attributes.get("mode", "linear").removeprefix("bi")
    elif node.op == "DFT" and opset < 20:
        axis = Constant.of(attributes.pop("axis", 1), np.int64)
        node.inputs = [*node.padded_inputs(2), Value.of(f"{node.name}/axis", axis)]
    elif node.op == "BatchNormalization":
        attributes.pop("spatial", None)  # The ranks of its parameters say the same.
    return [*before, node]
