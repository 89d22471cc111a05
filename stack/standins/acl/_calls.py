"""Gives the C functions pyACL's conventions: handles are ints, and results come before statuses."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any

from cann_toolkit._acl import interruptibly, library


def direct(name: str) -> Callable[..., Any]:
    function = getattr(library(), name)
    is_text = function.restype is ctypes.c_char_p

    def call(*arguments: Any) -> Any:
        result = function(*map(_encoded, arguments))
        return (result or b"").decode(errors="replace") if is_text else result or 0

    return call


def interruptible(name: str) -> Callable[..., Any]:
    """For a function that runs a model, which Ctrl-C must be able to stop."""
    function = direct(name)
    return lambda *arguments: interruptibly(function, *arguments)


def filling(
    name: str, kind: Any, convert: Callable[[Any], Any] | None = None, at: int | None = None
) -> Callable[..., tuple[Any, int]]:
    """For a function that fills a pointer, which is its argument `at`, or its last."""
    function = direct(name)

    def call(*arguments: Any) -> tuple[Any, int]:
        filled, index = kind(), len(arguments) if at is None else at
        status = function(*arguments[:index], ctypes.byref(filled), *arguments[index:])
        return convert(filled) if convert else filled.value or 0, status

    return call


def filling_last(name: str, kind: Any, count: int) -> Callable[..., tuple[int, ...]]:
    """For a function whose last `count` arguments point to numbers that it fills."""
    function = direct(name)

    def call(*arguments: Any) -> tuple[int, ...]:
        numbers = [kind() for _ in range(count)]
        status = function(*arguments, *map(ctypes.byref, numbers))
        return *(number.value for number in numbers), status

    return call


def _encoded(argument: Any) -> Any:
    if hasattr(argument, "__fspath__"):
        argument = argument.__fspath__()
    return argument.encode(errors="surrogateescape") if isinstance(argument, str) else argument
