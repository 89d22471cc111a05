"""Python functions as a stream's callbacks."""

from __future__ import annotations

import ctypes
import itertools
from collections.abc import Callable
from typing import Any

from ._calls import direct

_launch = direct("aclrtLaunchCallback")
_keys = itertools.count(1)
_waiting: dict[int, tuple[Callable[[Any], Any], Any]] = {}


@ctypes.CFUNCTYPE(None, ctypes.c_void_p)
def _call(key: int) -> None:
    function, arguments = _waiting.pop(key)
    function(arguments)


def launch_callback(fn: Callable[[Any], Any], user_data: Any, block_type: int, stream: int) -> int:
    """The stream's subscriber will call `fn(user_data)`. An exception there is only printed."""
    if not callable(fn):
        raise TypeError(f"launch_callback: fn is {fn!r}, which cannot be called")
    key = next(_keys)
    _waiting[key] = fn, user_data
    status = _launch(_call, key, block_type, stream)
    if status != 0:
        _waiting.pop(key, None)
    return status
