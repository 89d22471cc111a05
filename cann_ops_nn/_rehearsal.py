"""Lets a Meta kernel refuse what the real call would, with no second copy of the checks.

A *rehearsal* runs the operator's wrapper on tensors without data. `ACLNN_CMD` then stops after the
first phase, which is the one that checks the arguments. _bridge/call.cpp has the other half.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

from cann_toolkit._jit import BuildError

from . import _bridge, _platform, _wrappers
from ._registry import Operator

_WRAPPER = torch._C.DispatchKeySet(torch._C.DispatchKey.PrivateUse1)
_SYMBOLIC = (torch.SymInt, torch.SymFloat, torch.SymBool)
_unbuildable: set[str] = set()


class _DependsOnData(Exception):
    """A size or a number has no example value."""


def before(operator: Operator, overload: str, meta: Callable[..., Any]) -> Callable[..., Any]:
    """The Meta kernel that rehearses each call, and then gives it to `meta`."""

    def kernel(*args: Any, **kwargs: Any) -> Any:
        if _has_wrapper(operator, overload):
            _rehearse(operator.overload(overload), args, kwargs)
        return meta(*args, **kwargs)

    return kernel


def _has_wrapper(operator: Operator, overload: str) -> bool:
    # Nothing says that CANN's own first phases accept descriptors without memory.
    if not (_platform.is_software() and _bridge.load_with_device()):
        return False
    if operator.builder is None or operator.name in _unbuildable:
        return False
    try:
        operator.builder.load()
    except BuildError:  # Shapes need no compiler. A real call reports this.
        _unbuildable.add(operator.name)
    return _wrappers.is_registered(operator, overload)


def _rehearse(overload: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    with torch._C._DisableTorchDispatch(), torch._C.DisableTorchFunction():
        try:
            keywords = {name: _example(value) for name, value in kwargs.items()}
            overload.redispatch(_WRAPPER, *map(_example, args), **keywords)
        except ValueError as refusal:
            raise RuntimeError(str(refusal)) from None
        except (RuntimeError, IndexError, _DependsOnData):
            pass  # The wrapper needed data, so only the real call can tell.


def _example(value: Any) -> Any:
    """The value that tracing began with. Reading it adds no guard, so sizes stay symbolic."""
    if isinstance(value, (list, tuple)):
        return [_example(item) for item in value]
    if isinstance(value, torch.Tensor):
        shape, strides = _example(value.shape), _example(value.stride())
        return torch.empty_strided(shape, strides, dtype=value.dtype, device="meta")
    if not isinstance(value, _SYMBOLIC):
        return value
    if not value.node.has_hint():
        raise _DependsOnData
    return value.node.hint
