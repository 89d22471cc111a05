"""Builds and loads the C++ backend, and gives typed access to csrc/python_api.cpp."""

from __future__ import annotations

import contextlib
import ctypes
import warnings
from collections.abc import Callable, Iterator, Sequence
from ctypes import c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import torch

from cann_toolkit import _acl, _paths
from cann_toolkit._jit import (
    BuildSpec,
    against_torch,
    ensure_all_built,
    ensure_built,
    find_built,
    load_library,
)

_PACKAGE = Path(__file__).resolve().parent
_TOOLKIT_LIBRARIES = ("soft_npu_core", "ascendcl", "nnopbase", "opapi_math")
_OPERANDS = (c_void_p, c_size_t, c_size_t)  # Tensors, how many are read, and how many there are.
# Each function's result, then its arguments.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "register": (c_char_p, c_size_t, c_char_p),
    "exchange_waived": (c_int, c_int),
    "initialize": (c_char_p,),
    "is_initialized": (c_bool,),
    "in_bad_fork": (c_bool,),
    "device_count": (c_int,),
    "current_device": (c_int,),
    "synchronize": (c_char_p, c_int),
    "stream_handle": (c_char_p, c_int, c_int64, c_void_p),
    "set_stream": (c_char_p, c_int, c_int64),
    "elapsed_time": (c_char_p, c_void_p, c_void_p, c_void_p),
    "graph_stream": (c_int64, c_bool),
    "is_capturing": (c_bool,),
    "needs_work": (c_bool,),
    "submit": (c_char_p, c_char_p, c_void_p, *_OPERANDS, c_void_p, c_void_p, c_size_t),
    "defer_kernel": (c_char_p, c_char_p, c_void_p, *_OPERANDS, c_void_p, c_void_p, c_size_t),
    "note": (c_char_p, c_char_p, *_OPERANDS),
    "join_graph_pool": (None, c_int64, c_void_p),
    "end_route": (None, c_void_p),
    "leave_graph_pool": (None, c_int64),
    "format": (c_int, c_void_p),
    "set_format": (None, c_void_p, c_int),
    "capacity": (c_size_t,),
    "empty_cache": (c_char_p,),
    "reset_peaks": (None, c_int),
    "reset_totals": (None, c_int),
    "set_fraction": (None, c_int, c_double),
    "memory_stats": (None, c_int, c_void_p),
}

unavailable_reason: str | None = "torch_npu has not been imported"
_functions: dict[str, Any] = {}


def spec() -> BuildSpec:
    return against_torch(
        BuildSpec(
            "soft_npu_backend",
            sources=(_PACKAGE / "csrc/backend.cpp",),
            include_dirs=(_PACKAGE / "include", _paths.home() / "include"),
            cxx_flags=("-DNDEBUG",),  # As torch is built; its debug checks would slow every call.
            library_dirs=(_paths.home() / "lib64",),
            ld_flags=tuple(f"-l{name}" for name in _TOOLKIT_LIBRARIES),
            title="the npu device",
        )
    )


def _built(beside: Sequence[Callable[[], BuildSpec]]) -> Path:
    if library := find_built(spec()):
        return library
    # A failure of the others waits for whoever needs them.
    failures = ensure_all_built([spec(), *(make() for make in beside)])
    if failures and not find_built(spec()):
        raise failures[0]
    return ensure_built(spec())


def load(capacity: int, beside: Sequence[Callable[[], BuildSpec]] = ()) -> None:
    """Builds the backend if need be, and hands it to torch."""
    global unavailable_reason
    for name in _TOOLKIT_LIBRARIES:
        load_library(_paths.library(name))
    library = load_library(_built(beside))
    for name, (result, *arguments) in _SIGNATURES.items():
        _functions[name] = ctypes.CFUNCTYPE(result, *arguments)((f"soft_npu_{name}", library))
    raise_if(_functions["register"](capacity, (_PACKAGE / "card_operators.csv").read_bytes()))
    unavailable_reason = None


def raise_if(error: bytes | None) -> None:
    if error is not None:
        raise RuntimeError(error.decode(errors="replace"))


def is_registered() -> bool:
    return unavailable_reason is None


def require() -> None:
    if unavailable_reason is not None:
        raise RuntimeError(f"the npu device is not available: {unavailable_reason}")


def call(name: str, *arguments: Any) -> Any:
    require()
    return _functions[name](*arguments)


def call_or_raise(name: str, *arguments: Any) -> None:
    """For a function that returns the text of its error."""
    raise_if(call(name, *arguments))


def initialize() -> None:
    call_or_raise("initialize")


def call_operator(name: str, *arguments: Any) -> Any:
    """Calls one of the backend's own operators, unseen by autograd and by any tracing mode."""
    require()
    with torch._C._DisableTorchDispatch(), torch._C.DisableTorchFunction():
        return getattr(torch.ops._soft_npu, name).default(*arguments)


def stream_handle(device: int, stream_id: int = -1) -> int:
    """The aclrtStream. -1 stands for the stream that is current on the device."""
    handle = c_size_t()
    call_or_raise("stream_handle", device, stream_id, ctypes.byref(handle))
    return handle.value


def stream_defers_work(handle: int) -> bool:
    return _acl.library().softNpuStreamDefersWork(handle)


def any_stream_defers_work() -> bool:
    return _acl.library().softNpuAnyStreamDefersWork()


@contextlib.contextmanager
def waiving_refusals() -> Iterator[None]:
    """For calls that are made here, but that a card would not make. See csrc/refusals.h."""
    before = call("exchange_waived", -1)  # Every bit, and so every refusal.
    try:
        yield
    finally:
        call("exchange_waived", before)


@contextlib.contextmanager
def overriding_kernels() -> Iterator[None]:
    """Mutes the dispatcher's warning that a kernel replaces another."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        yield
