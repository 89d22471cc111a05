"""The element-wise operators that are one step of the Vector unit's programs."""

from __future__ import annotations

import math
from typing import NamedTuple

from ._dtypes import KERNEL_FLOATS
from ._graph import Node, Value

BINARY = frozenset({"Add", "Sub", "Mul", "Div", "Max", "Min", "PRelu"})
_PLAIN = "Relu Sigmoid Tanh Erf Exp Sqrt Neg Abs Reciprocal Floor Ceil Round HardSwish"
# The attributes of each unary operator, with their defaults.
_UNARY: dict[str, dict[str, float]] = {
    **{op: {} for op in _PLAIN.split()},
    "LeakyRelu": {"alpha": 0.01},
    "HardSigmoid": {"alpha": 0.2, "beta": 0.5},
    "Elu": {"alpha": 1.0},
}
STEP_OPERATORS = BINARY | {*_UNARY, "Clip", "Gelu", "Swish"}


class Step(NamedTuple):
    name: str
    operands: tuple[Value, ...]
    parameters: tuple[float, ...] = ()


def as_step(node: Node) -> Step | None:
    op, x = node.op, node.input(0)
    if (op not in STEP_OPERATORS and op != "Pow") or node.output.dtype not in KERNEL_FLOATS:
        return None
    if op in _UNARY:
        given = {**_UNARY[op], **node.attributes}
        return Step(op, (x,), tuple(float(given[name]) for name in _UNARY[op]))
    if op in BINARY:
        return (_affine(node) or Step(op, tuple(node.inputs))) if len(node.inputs) == 2 else None
    if op == "Gelu":
        return Step("GeluTanh" if node.attributes.get("approximate") == "tanh" else op, (x,))
    if op == "Swish":
        return Step("Silu", (x,)) if node.attributes.get("alpha", 1.0) == 1.0 else None
    if op == "Pow":
        return Step("Square", (x,)) if scalar_beside(node.inputs[1], x) == 2 else None
    low = node.input(1).scalar() if node.input(1) else -math.inf
    high = node.input(2).scalar() if node.input(2) else math.inf
    is_known = low is not None and high is not None and low <= high
    return Step(op, (x,), (float(low), float(high))) if is_known else None


def scalar_beside(value: Value, other: Value) -> float | None:
    """The number in `value`, if broadcasting with it leaves the shape of `other` as it is."""
    number = value.scalar()
    return float(number) if number is not None and len(value.shape) <= (other.rank or 0) else None


def _affine(node: Node) -> Step | None:
    for swapped, (x, other) in enumerate((node.inputs, node.inputs[::-1])):
        number = scalar_beside(other, x)
        if number is None:
            continue
        if node.op == "Mul":
            return Step("Affine", (x,), (number, -0.0))  # Adding +0 would lose the sign of -0.
        if node.op == "Add":
            return Step("Affine", (x,), (1.0, number))
        if node.op == "Sub":
            return Step("Affine", (x,), (-1.0, number) if swapped else (1.0, -number))
    return None
