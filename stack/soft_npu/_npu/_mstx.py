"""`torch.npu.mstx`: marks and ranges, which show in the profiler's trace."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable
from typing import Any

import torch

__all__ = ["mstx"]

_numbers = itertools.count(1)
_open: dict[int, Any] = {}
_thread = threading.local()  # For each domain, a stack of the numbers of pushed ranges.


def _pushed(domain: str) -> list[int]:
    return vars(_thread).setdefault(domain, [])  # type: ignore[no-any-return]


class mstx(torch.profiler.record_function):
    """A range, as a context manager or a decorator. `stream` has no effect."""

    def __init__(self, message: str = "", stream: Any = None, domain: str = "default") -> None:
        super().__init__(message)

    def _recreate_cm(self) -> mstx:  # So that a decorated function may call itself.
        return mstx(self.name)

    @staticmethod
    def mark(message: str, stream: Any = None, domain: str = "default") -> None:
        with mstx(message):
            pass

    @staticmethod
    def range_start(message: str, stream: Any = None, domain: str = "default") -> int:
        number = next(_numbers)
        _open[number] = mstx(message).__enter__()
        return number

    @staticmethod
    def range_end(range_id: int, domain: str = "default") -> None:
        if started := _open.pop(range_id, None):
            started.__exit__(None, None, None)

    @staticmethod
    def range_push(message: str, stream: Any = None, domain: str = "default") -> int:
        """Returns the range's depth, from 0."""
        _pushed(domain).append(mstx.range_start(message))
        return len(_pushed(domain)) - 1

    @staticmethod
    def range_pop(domain: str = "default") -> int:
        """Returns the depth of the range that ended, or -1 if there was none."""
        if not _pushed(domain):
            return -1
        mstx.range_end(_pushed(domain).pop())
        return len(_pushed(domain))

    @staticmethod
    def mstx_range(message: str, stream: Any = None, domain: str = "default") -> Callable[..., Any]:
        return mstx(message)
