"""Compiles ONNX models to `.om` files, and runs those. See docs/atc.md."""

from __future__ import annotations

import importlib as _importlib
import typing as _typing

from ._errors import AtcError, ModelError

if _typing.TYPE_CHECKING:
    from ._compile import compile
    from ._runtime import Model, load

__all__ = ["AtcError", "Model", "ModelError", "compile", "load"]

# Running a model needs no onnx, so nothing is imported before it is asked for.
_HOMES = {"compile": "._compile", "load": "._runtime", "Model": "._runtime"}


def __getattr__(name: str) -> _typing.Any:
    if name == "backend":
        return _importlib.import_module(".backend", __name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(_importlib.import_module(_HOMES[name], __name__), name)
