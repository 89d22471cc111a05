"""The errors, with the codes that scripts written for a card look for."""

from __future__ import annotations

import difflib
import importlib.util
from collections.abc import Iterable
from typing import NamedTuple

BAD_VALUE = "E10001"
SHAPE_SYNTAX = "E10002"
FRAMEWORK = "E10007"
TWO_DYNAMIC_FLAGS = "E10009"
UNKNOWN_NAME = "E10016"
OPEN_OUTSIDE_BATCH = "E10018"
NO_OPEN_BATCH = "E10031"
TOO_FEW_GEARS = "E10035"
TOO_MANY_GEARS = "E10036"
REPEATED_GEAR = "E10039"
BAD_MODEL = "E10041"
WRONG_RANK = "E10049"
MISSING_FLAG = "E10054"
MISSING_LIST = "E10410"
UNSUPPORTED = "E13010"
INTERNAL = "E19999"
NO_KERNEL = "EZ3003"

_LONGEST_MESSAGE = 1000  # Characters.


def shortened(text: str) -> str:
    """A message starts with its subject and ends with its cause, around what it may quote."""
    if len(text) <= _LONGEST_MESSAGE:
        return text
    kept = _LONGEST_MESSAGE * 2 // 5
    return f"{text[:kept]}[... {len(text) - 2 * kept:,} characters ...]{text[-kept:]}"


class AtcError(Exception):
    """A model or an option was refused. `code` is atc's, such as "E10041"."""

    def __init__(self, code: str, message: str, solution: str = "") -> None:
        message, solution = shortened(message), shortened(solution)
        super().__init__(code, message, solution)
        self.code, self.message, self.solution = code, message, solution

    def __str__(self) -> str:
        return f"{self.code}: {self.message}" + (f" ({self.solution})" if self.solution else "")


class Refusal(NamedTuple):
    name: str
    op: str
    qualified_op: str  # Such as ai.onnx::11::Foo.
    reason: str = ""


class UnsupportedError(AtcError):
    def __init__(self, nodes: list[Refusal], code: str = UNSUPPORTED) -> None:
        listed = "; ".join(
            f"node {node.name!r} of type {node.qualified_op}"
            + (f" ({node.reason})" if node.reason else "")
            for node in nodes
        )
        remedy = "express these nodes with other operators, or cut them off with --out_nodes"
        super().__init__(code, "", remedy)
        self.message = f"no implementation for {listed}"  # Whole: each node is one to mend.
        self.args = code, self.message, remedy
        self.nodes = nodes


class ModelError(RuntimeError):
    """An `.om` did not load or run. `code` is the aclError."""

    def __init__(self, message: str, code: int = 100000) -> None:
        super().__init__(message)
        self.code = code


def nearest(name: str, names: Iterable[str]) -> str:
    """A remedy for a name that is not among `names`."""
    known = list(names)
    close = difflib.get_close_matches(name, known, 1)
    if close:
        return f"did you mean {close[0]!r}?"
    return "choose from " + ", ".join(map(repr, known[:10])) + (", ..." if known[10:] else "")


def root_cause(error: BaseException) -> str:
    """One line of what a library raised."""
    while error.__cause__:
        error = error.__cause__
    return str(error).strip().partition("\n")[0][:300]


def missing_extra(*more: str) -> str | None:
    """What to say if the compiler's dependencies, or `more` of the extra's, are not installed."""
    if all(map(importlib.util.find_spec, ("numpy", "onnx", "onnx_ir", "msgpack", *more))):
        return None
    return (
        "the ONNX tools are not installed: pip install 'cann_ops_nn[atc]', or '.[atc]' in a clone"
    )
