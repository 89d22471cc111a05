"""Why an operator could not be built, in a few lines."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import Optional

from cann_toolkit import _jit, _paths
from cann_toolkit._jit._cache import Entry
from cann_toolkit._jit._errors import CompileError

from .._diagnosis import explain

_ERROR = re.compile(r"^(?P<file>.+?):\d+:(?:\d+:)? (?:fatal )?error: (?P<cause>.*)$", re.MULTILINE)
_PLACE = re.compile(r"^(?P<file>/[^:\n]+):(?P<line>\d+):\d+: +(?:required from|note: in exp)", re.M)
_UNDEFINED = re.compile(r"undefined reference to .(.+)'$|multiple definition of .(.+?)'", re.M)
_OURS = r"(?P<owner>(?:ge|gert|fe|ops|Ops::Base|platform_ascendc|AscendC)(?:::\w+)*)"
_MISSING_MEMBER = [
    re.compile(rf"class {_OURS}' has no member named '(?P<name>\w+)'"),
    re.compile(rf"'(?P<name>\w+)' is not a member of '{_OURS}'"),
]
# What the software NPU does not have, by a sign of it in a compiler's error.
_REFUSED = {
    r"opdev/|aclnn_kernels/|\bl0op\b": "hand-written aclnn functions (opdev) are not supported",
    r"atvoss/": "the atvoss templates are not supported",
    r"matmul_tiling|TCubeTiling": "Cube and Matmul tilings are not supported",
}
_LONGEST_CAUSE = 400  # One that names templates can fill a screen.
# From the line of an error to its cause in plain words, if that is known.
_Diagnosis = Callable[[str], Optional[str]]


class Unsupported(_jit.BuildError):
    """The operator needs a part of CANN that the software NPU does not have."""


def build_host(spec: _jit.BuildSpec) -> Path:
    return _build(spec, _explain_host)


def build_kernel(spec: _jit.BuildSpec) -> Path:
    return _build(spec, explain)


def _build(spec: _jit.BuildSpec, diagnose: _Diagnosis) -> Path:
    """As `ensure_built`, but a compiler's output is cut down to its first error."""
    try:
        return _jit.ensure_built(spec)
    except CompileError as error:
        logs = sorted(Entry.of(spec).directory.glob("*.log"))
        raise _shortened(f"{spec} failed to compile", str(error), logs, diagnose) from None


def _shortened(title: str, output: str, logs: list[Path], diagnose: _Diagnosis) -> _jit.BuildError:
    footer = [f"The whole output is in {log}" for log in logs[:1]]
    error = _ERROR.search(output)
    if error is None:
        link = _UNDEFINED.search(output)
        return CompileError("\n".join([f"{title}: {link[0]}", *footer]) if link else output)
    details = "\n".join([*_excerpt(output, error), *footer])
    for sign, refusal in _REFUSED.items():
        if re.search(sign, error["cause"]):
            return Unsupported(f"{title}: {refusal} on the software NPU\n{details}")
    summary = diagnose(error[0])
    return CompileError(f"{title}: {summary}\n{details}" if summary else f"{title}:\n{details}")


def _excerpt(output: str, error: re.Match[str]) -> list[str]:
    """The error, with the author's line: its text, or its place if the error is in a header."""
    head = output[error.start() : min(error.end(), error.start("cause") + _LONGEST_CAUSE)]
    if _is_the_authors(error["file"]):
        quoted = output[error.end() :].split("\n")[1:3]
        return [head, *(line for line in quoted if re.match(r" *\d* \|", line))]
    following = _ERROR.search(output, error.end())
    places = _PLACE.finditer(output, 0, following.start() if following else len(output))
    theirs = [place for place in places if _is_the_authors(place["file"])]
    return [head, *(f"  reached from {place['file']}:{place['line']}" for place in theirs[:1])]


def _is_the_authors(file: str) -> bool:
    return not file.startswith((str(_paths.home()), str(_jit.cache_root()), "/usr/include/"))


def _explain_host(error: str) -> str | None:
    if "nlohmann/json.hpp" in error:
        return "it needs the JSON library that comes with CANN: install nlohmann-json3-dev"
    for pattern in _MISSING_MEMBER:
        if found := pattern.search(error):
            return f"the software NPU has no {found['owner']}::{found['name']}"
    return None
