"""The software NPU as a PyTorch device. `import torch_npu` registers it; this import does not."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Callable

    from cann_toolkit._jit import BuildSpec


def _after_torch(module: str) -> Any:
    # Importing torch may autoload the device, which must not find these modules half imported.
    importlib.import_module("torch")
    return importlib.import_module(f"{__name__}.{module}")


def _register(*beside: Callable[[], BuildSpec]) -> None:
    """Builds and registers the device, or records why not. Does so once, and never raises.

    If the device must be compiled, the libraries `beside` it use the other cores meanwhile.
    """
    _after_torch("_registration").register(beside)
    _after_torch("_missing").explain_missing_imports()


def _unavailable_reason() -> str | None:
    """Why the device is not registered, or None if it is."""
    return _after_torch("_backend").unavailable_reason


def _backend_spec() -> BuildSpec:
    return _after_torch("_backend").spec()
