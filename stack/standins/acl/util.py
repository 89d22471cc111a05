"""Threads, and addresses of Python's buffers. Keep an object alive while its address is in use."""

from __future__ import annotations

import ctypes
import math
import threading
from collections.abc import Callable, Sequence
from typing import Any

_INVALID_PARAM = 100000
_threads: dict[int, threading.Thread] = {}


def start_thread(function: Callable[[Any], Any], args: Any) -> tuple[int, int]:
    """Runs `function(args)` on a new thread. Gives the id that `rt.subscribe_report` takes."""
    thread = threading.Thread(target=function, args=(args,), daemon=True)
    thread.start()
    assert thread.ident is not None
    _threads[thread.ident] = thread
    return thread.ident, 0


def stop_thread(thread_id: int) -> int:
    """Waits for the thread, whose function the caller must have told to return."""
    thread = _threads.pop(thread_id, None)
    if thread is None:
        return _INVALID_PARAM
    thread.join()
    return 0


def bytes_to_ptr(data: bytes) -> int:
    return ctypes.cast(ctypes.c_char_p(data), ctypes.c_void_p).value or 0


def ptr_to_bytes(ptr: int, size: int) -> bytes:
    return bytes(_memory(ptr, size))


def numpy_to_ptr(array: Any) -> int:
    if not array.flags.c_contiguous:
        raise ValueError("numpy_to_ptr: the array is not contiguous; use numpy_contiguous_to_ptr")
    return array.ctypes.data


def numpy_contiguous_to_ptr(array: Any) -> tuple[int, Any]:
    dense = array if array.flags.c_contiguous else array.copy()
    return dense.ctypes.data, dense


def ptr_to_numpy(ptr: int, shape: Sequence[int], type_num: int) -> Any:
    """`type_num` is numpy's number for the type, such as 11 for float32."""
    import numpy as np

    dtypes = {
        np.dtype(code).num: np.dtype(code) for code in np.typecodes["All"] if code not in "OSUVMm"
    }
    if type_num not in dtypes:
        raise ValueError(f"ptr_to_numpy: type_num {type_num} is not a type of number")
    dtype = dtypes[type_num]
    return np.frombuffer(_memory(ptr, math.prod(shape) * dtype.itemsize), dtype).reshape(shape)


def _memory(ptr: int, size: int) -> Any:
    if size < 0 or (size and not ptr):
        raise ValueError(f"cannot read {size} bytes at address {ptr}")
    return (ctypes.c_char * size).from_address(ptr) if size else b""
