"""Loads a compiled wrapper, in whichever style it was written."""

from __future__ import annotations

import ctypes
import re
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from cann_toolkit import _jit

from . import _bridge
from ._registry import Operator

_MISSING_KERNEL_HEADER = re.compile(r"fatal error: '?((?:\w+/)*aclnn_(?!common\.h)\w+\.h)")
_registered: set[str] = set()


def load(spec: _jit.BuildSpec, operators: list[Operator], verbose: bool) -> Any:
    """The pybind11 module, or else an object with the same functions."""
    path = _build(spec, verbose)
    _jit.load_dependencies(spec)
    library = _jit.load_library(path)
    if hasattr(library, f"PyInit_{spec.name}"):
        return _jit.load_module(spec.name, path)
    for operator in operators:
        _register_kernels(library, operator)
    return SimpleNamespace(**{operator.name: _positional(operator) for operator in operators})


def _build(spec: _jit.BuildSpec, verbose: bool) -> Path:
    try:
        return _jit.ensure_built(spec, verbose)
    except _jit.CompileError as error:
        missing = _MISSING_KERNEL_HEADER.search(str(error))
        if missing is None:
            raise
        raise _jit.CompileError(
            f"cannot build {spec}: its kernel library is not installed, so there is no "
            f"{missing[1]}. If the operator's folder has a kernel, run `bash build.sh`. Otherwise "
            "install the package that has one, and source its set_env.bash"
        ) from None


def is_registered(operator: Operator, overload: str) -> bool:
    """Whether a loaded wrapper lists this overload in CANN_KERNELS."""
    return f"{operator.namespace}::{overload}" in _registered


def _register_kernels(library: ctypes.CDLL, operator: Operator) -> None:
    for kernel in _bridge.kernels_of(library):
        name = kernel.name.decode()
        qualified = f"{operator.namespace}::{name}"
        if name not in operator.overloads or qualified in _registered:
            continue
        expected = len(operator.overload(name)._schema.arguments)
        if kernel.argument_count != expected:
            raise _jit.BuildError(
                f"{name} has {expected} arguments in its schema, "
                f"but {kernel.argument_count} in its wrapper"
            )
        _bridge.register_kernel(qualified, kernel)
        _registered.add(qualified)


def _positional(operator: Operator) -> Callable[..., Any]:
    """The operator, taking its keyword-only arguments by position too, as pybind11 would."""
    arguments = operator.overload(operator.overloads[0])._schema.arguments
    keywords = [argument.name for argument in arguments if argument.kwarg_only]
    count, packet = len(arguments) - len(keywords), operator.packet

    def call(*args: Any, **kwargs: Any) -> Any:
        if len(args) > len(arguments):
            raise TypeError(f"{operator.name} takes {len(arguments)} arguments, not {len(args)}")
        return packet(*args[:count], **dict(zip(keywords, args[count:])), **kwargs)

    return call
