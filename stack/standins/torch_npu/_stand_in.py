"""What `import torch_npu` does. This file also marks a package as a stand-in."""

from __future__ import annotations

import functools
import importlib
import os
import sys
import warnings
from types import ModuleType
from typing import Any

_NAME = "torch_npu"
_SUBMODULES = ("_C", "contrib", "distributed", "op_plugin", "optim", "profiler", "testing", "utils")


def populate(package: ModuleType) -> None:
    import soft_npu

    soft_npu._register()

    from soft_npu import _npu, _registration

    from . import _factories, _names, _torchair, version

    _registration.alias_package(f"{_NAME}.npu")
    vars(package).update(
        {name: getattr(part, name) for part in (_factories, _names) for name in part.__all__},
        npu=_npu,
        __version__=version.__version__,
        __getattr__=_find_attribute,
    )
    if soft_npu._unavailable_reason() is None:
        _register_operators()
        _torchair.install()
        importlib.import_module(f"{_NAME}._jit").install()
        if os.environ.get("TORCH_TRANSFER_TO_NPU") == "1":
            importlib.import_module(f"{_NAME}.contrib.transfer_to_npu")


def _register_operators() -> None:
    try:
        import cann_ops_nn  # noqa: F401
    except Exception as error:  # transformers imports torch_npu unasked, so this must not fail.
        warnings.warn(f"torch_npu's fused operators are missing: {error!r}", stacklevel=2)


def _find_attribute(name: str) -> Any:
    import torch

    from soft_npu import _backend, _missing

    if name in _SUBMODULES:
        return importlib.import_module(f"{_NAME}.{name}")
    is_operator = name.startswith(("npu_", "_npu_"))
    if is_operator and not _backend.is_registered():
        return functools.wraps(_backend.require)(lambda *args, **kwargs: _backend.require())
    for namespace in (torch.ops.npu, torch.ops.atb) if is_operator else ():
        if hasattr(namespace, name):
            operator = vars(sys.modules[_NAME])[name] = getattr(namespace, name)
            return operator
    if is_operator:
        from cann_ops_nn._exports import failures

        if name in failures:
            raise AttributeError(f"{_NAME}.{name} is missing: {failures[name]}")
    _missing.missing_attribute(_NAME)(name)
