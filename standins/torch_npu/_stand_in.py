"""What `import torch_npu` does. This file also marks a package as a stand-in."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import os
import sys
import warnings
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

_NAME = "torch_npu"
_SUBMODULES = ("_C", "contrib", "distributed", "optim", "profiler", "testing", "utils")


def hand_over() -> bool:
    """Imports a real torch_npu in place of this one, if any is installed."""
    for spec in _candidates():
        if spec and spec.loader and spec.origin and not _is_stand_in(spec.origin):
            del sys.modules[__name__]
            sys.modules[_NAME] = module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            return True
    return False


def _candidates() -> Iterator[ModuleSpec | None]:
    for finder in sys.meta_path:
        if finder is PathFinder:  # It would stop at the first hit, which is this package.
            yield from (PathFinder.find_spec(_NAME, [folder]) for folder in sys.path)
        elif hasattr(finder, "find_spec"):
            yield finder.find_spec(_NAME, None)


def _is_stand_in(origin: str) -> bool:
    return Path(origin).with_name(Path(__file__).name).exists()


def populate(package: ModuleType) -> None:
    import soft_npu

    soft_npu._register()

    from soft_npu import _missing, _npu, _registration

    from . import _names, version

    _registration.alias_package(f"{_NAME}.npu")
    _missing.explain_missing_imports()
    vars(package).update(
        {name: getattr(_names, name) for name in _names.__all__},
        npu=_npu,
        __version__=version.__version__,
        __getattr__=_find_attribute,
    )
    if soft_npu._unavailable_reason() is None:
        _register_operators()
        if os.environ.get("TORCH_TRANSFER_TO_NPU") == "1":
            importlib.import_module(f"{_NAME}.contrib.transfer_to_npu")


def _register_operators() -> None:
    try:
        importlib.import_module("cann_ops_nn.ops")
    except Exception as error:  # transformers imports torch_npu unasked, so this must not fail.
        warnings.warn(f"torch_npu's fused operators are missing: {error!r}", stacklevel=2)


def _find_attribute(name: str) -> Any:
    import torch

    from soft_npu import _backend, _missing

    if name in _SUBMODULES:
        return importlib.import_module(f"{_NAME}.{name}")
    if name.startswith("npu_") and not _backend.is_registered():
        return functools.wraps(_backend.require)(lambda *args, **kwargs: _backend.require())
    if name.startswith("npu_") and hasattr(torch.ops.npu, name):
        operator = vars(sys.modules[_NAME])[name] = getattr(torch.ops.npu, name)
        return operator
    _missing.missing_attribute(_NAME)(name)
