"""libascendcl.so through ctypes."""

from __future__ import annotations

import ctypes
import functools
import json
import threading
from collections.abc import Callable, Iterator
from ctypes import c_char, c_int64, c_size_t, c_uint64
from typing import Any

from . import _paths

GEAR_INPUT = "ascend_mbatch_shape_data"
_MOST = 128


class IODims(ctypes.Structure):
    _fields_ = (("name", c_char * _MOST), ("dimCount", c_size_t), ("dims", c_int64 * _MOST))

    @classmethod
    def of(cls, dims: Any) -> IODims:
        return cls(b"", len(dims), (c_int64 * _MOST)(*dims))


class IODimsRange(ctypes.Structure):
    _fields_ = (("rangeCount", c_size_t), ("range", c_int64 * 2 * _MOST))


class Batch(ctypes.Structure):
    _fields_ = (("batchCount", c_size_t), ("batch", c_uint64 * _MOST))


class HW(ctypes.Structure):
    _fields_ = (("hwCount", c_size_t), ("hw", c_uint64 * 2 * _MOST))


@functools.cache
def library() -> ctypes.CDLL:
    """Its functions, and those of the libraries that it links, have the headers' signatures."""
    return with_signatures(ctypes.CDLL(str(_paths.library("ascendcl"))))


def with_signatures(loaded: ctypes.CDLL) -> ctypes.CDLL:
    for name, (result, *arguments) in json.loads(_paths.signatures().read_bytes()).items():
        if function := getattr(loaded, name, None):
            function.restype = result and getattr(ctypes, result)
            function.argtypes = [getattr(ctypes, argument) for argument in arguments]
    return loaded


@functools.cache
def _interrupt_check() -> tuple[Any, list[BaseException]]:
    """A C function that lets Python's signal handlers run, and the list for what one raises."""
    raised: list[BaseException] = []

    def checks() -> Iterator[bool]:
        # A handler runs as soon as any Python does. So that must be inside the `try` already,
        # which a generator allows and a function does not.
        try:
            while True:
                yield False
        except GeneratorExit:
            raise
        except BaseException as error:
            raised.append(error)
            yield True

    resumed = checks()
    next(resumed)
    return ctypes.CFUNCTYPE(ctypes.c_bool)(resumed.__next__), raised


def with_interrupt_check(execute: Callable[..., int], *arguments: Any) -> int:
    """Runs a model, and Python's signal handlers meanwhile. One that raises stops the model.

    `execute` gets a softNpuInterruptCheck after its other arguments.
    """
    if threading.current_thread() is not threading.main_thread():  # No handler runs here.
        return execute(*arguments, None)
    check, raised = _interrupt_check()
    try:
        return execute(*arguments, check)
    finally:
        if raised:
            _interrupt_check.cache_clear()  # Its generator is spent.
            raise raised.pop()


def interruptibly(execute: Callable[..., int], *arguments: Any) -> int:
    """The same for a function that takes no check."""

    def under(check: Any) -> int:
        try:
            library().softNpuSetInterruptCheck(check)
            return execute(*arguments)
        finally:
            library().softNpuSetInterruptCheck(None)

    return with_interrupt_check(under)


def recent_error() -> str:
    return (library().aclGetRecentErrMsg() or b"").decode(errors="replace")


def create_tensor_desc(dtype: int, dims: Any, format: int = 2) -> int:
    return library().aclCreateTensorDesc(dtype, len(dims), (c_int64 * len(dims))(*dims), format)


def tensor_desc_dims(desc: int) -> tuple[int, ...]:
    rank = library().aclGetTensorDescNumDims(desc)
    return tuple(library().aclGetTensorDescDim(desc, axis) for axis in range(rank))
