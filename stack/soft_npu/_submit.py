"""Sends work that is written in Python to a stream. See csrc/submission.h."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable, Sequence
from typing import Any

from torch import Tensor
from torch.utils._pytree import tree_map_only

from . import _backend

_MOST_WORDS = 64


class _Work:
    """A function and its outcome, which cannot pass through C."""

    def __init__(self, function: Callable[[], Any], is_deferred: bool) -> None:
        self.function = function
        self.is_deferred = is_deferred
        self.result: Any = None
        self.error: BaseException | None = None
        self.message = ctypes.create_string_buffer(0)


# By id, for as long as the runtime owns them.
_owned: dict[int, _Work] = {}


@ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_size_t)
def _run(key: int) -> int | None:
    work = _owned[key]
    try:
        work.result = work.function()
    except BaseException as error:
        # Deferred work has no caller left to raise this in, so only its text gets out.
        work.error = None if work.is_deferred else error
        work.message = ctypes.create_string_buffer(repr(error).encode(errors="replace"))
        return ctypes.addressof(work.message)
    return None


@ctypes.CFUNCTYPE(None, ctypes.c_size_t)
def _release(key: int) -> None:
    del _owned[key]


def _operands(reads: Sequence[Any], writes: Sequence[Any]) -> tuple[Any, int, int]:
    addresses = [tensor._cdata for tensor in (*reads, *writes)]
    return (ctypes.c_void_p * len(addresses))(*addresses), len(reads), len(addresses)


def _on_npu(values: Sequence[Any]) -> list[Tensor]:
    return [value for value in values if isinstance(value, Tensor) and value.is_npu]  # type: ignore[attr-defined]


def weak_view(tensor: Tensor) -> Tensor:
    """A tensor on the same memory, which it does not keep alive."""
    return _backend.call_operator("weak_view", tensor) if tensor.is_npu else tensor  # type: ignore[attr-defined]


def submit(
    name: str,
    stream: int,
    reads: Sequence[Tensor],
    writes: Sequence[Tensor],
    function: Callable[..., Any],
    *arguments: Any,
) -> Any:
    """Returns `function(*arguments)`, run on an aclrtStream.

    If the stream defers its work, as in a capture, this returns None. The function then runs later,
    and gets weak views of the tensors among its arguments.
    """
    is_deferred = _backend.stream_defers_work(stream)
    if is_deferred:
        arguments = tree_map_only(Tensor, weak_view, arguments)
    work = _Work(lambda: function(*arguments), is_deferred)
    _owned[id(work)] = work
    operands = _operands(reads, writes)
    refusal = _backend.call("submit", name.encode(), stream, *operands, _run, _release, id(work))
    if work.error is not None:
        raise work.error
    _backend.raise_if(refusal)
    return work.result


def _as_words(arguments: Sequence[Any]) -> Any:
    """A C array of them, or None unless all are npu tensors and integers."""
    words = [value.data_ptr() if _on_npu([value]) else value for value in arguments]
    if len(words) > _MOST_WORDS or not all(type(word) is int for word in words):
        return None
    return (ctypes.c_int64 * len(words))(*words)


@functools.cache
def _address_of(kernel: Callable[..., None]) -> int | None:
    """The C function behind inductor's Python binding, which a replay can call without Python."""
    path = getattr(getattr(kernel, "__self__", None), "__file__", None)
    function = getattr(ctypes.CDLL(path), "kernel", None) if path else None
    return ctypes.cast(function, ctypes.c_void_p).value if function else None


def launch_kernel(
    name: str, kernel: Callable[..., None], written: tuple[int, ...], *arguments: Any
) -> None:
    """Calls one of inductor's kernels, which writes the arguments at the places in `written`."""
    writes = _on_npu([arguments[place] for place in written])
    if not writes or not _backend.call("needs_work"):
        return kernel(*arguments)
    reads = _on_npu([value for place, value in enumerate(arguments) if place not in written])
    if _backend.any_stream_defers_work():
        stream = _backend.stream_handle(writes[0].device.index)
        words, address = _as_words(arguments), _address_of(kernel)
        if words is None or address is None or not _backend.stream_defers_work(stream):
            return submit(name, stream, reads, writes, kernel, *arguments)
        operands = _operands(reads, writes)
        return _backend.call_or_raise(
            "defer_kernel", name.encode(), stream, *operands, address, words, len(words)
        )
    # A call back from C would take several times as long as a small kernel.
    kernel(*arguments)
    _backend.call_or_raise("note", name.encode(), *_operands(reads, writes))
