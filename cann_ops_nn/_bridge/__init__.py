"""The bridge: the C++ that all wrappers share, compiled once. See bridge.h."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Iterator
from contextlib import suppress
from ctypes import POINTER, c_char_p, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

import torch

from cann_toolkit import _jit

from .. import _platform, _symbols


class Kernel(ctypes.Structure):
    """As in cann_ops_nn/kernel.h."""

    _fields_ = (
        ("name", c_char_p),
        ("argument_count", c_size_t),
        ("run", c_void_p),
        ("anywhere", c_uint64),
    )


class Registration:
    def __init__(self, handle: int) -> None:
        self._handle = handle

    def remove(self) -> None:
        _library().cann_ops_nn_unregister(c_void_p(self._handle))


def spec() -> _jit.BuildSpec:
    software = _platform.is_software()
    own = _jit.BuildSpec(
        "cann_ops_nn_bridge",
        # The slowest first, so that the others compile beside it.
        sources=tuple(sorted(Path(__file__).parent.glob("*.cpp"), reverse=True)),
        cxx_flags=("-DCANN_OPS_NN_SOFTWARE",) if software else (),
        ld_flags=("-Wl,-soname,libcann_ops_nn_bridge.so",)
        + (("-lsoft_npu_core",) if software else ()),
        title="the code that operator wrappers share",
    )
    return _platform.against_platform(own, python=False)


@functools.cache
def path() -> Path:
    """Build and load the bridge if need be."""
    return Path(_library()._name)


@functools.cache
def load_with_device() -> bool:
    """Load the bridge now if there is a device, which keeps each operator's first call short.

    An import must not fail, so a fault waits for that call to meet it again.
    """
    with suppress(_jit.BuildError, OSError):
        return bool(hasattr(torch, "npu") and torch.npu.is_available() and path())
    return False


def kernels_of(wrapper: ctypes.CDLL) -> Iterator[Kernel]:
    """What a wrapper lists in CANN_KERNELS."""
    if hasattr(wrapper, "cann_ops_nn_kernels"):
        kernels = ctypes.cast(wrapper.cann_ops_nn_kernels, POINTER(Kernel))
        index = 0
        while kernels[index].name:
            yield kernels[index]
            index += 1


def register_kernel(overload: str, kernel: Kernel) -> Registration:
    register = _library().cann_ops_nn_register_kernel
    return Registration(register(overload.encode(), ctypes.byref(kernel)))


def register_gate(overload: str) -> Registration:
    """Send calls that need no gradient past the Autograd kernel, straight to the device."""
    return Registration(_library().cann_ops_nn_register_gate(overload.encode()))


@functools.cache
def _library() -> ctypes.CDLL:
    own = spec()
    built = _jit.ensure_built(own)
    _jit.load_dependencies(own)
    library = _jit.load_library(built)
    library.cann_ops_nn_register_kernel.restype = c_void_p
    library.cann_ops_nn_register_gate.restype = c_void_p
    library.cann_ops_nn_set_resolver(_resolve)
    return library


@ctypes.CFUNCTYPE(c_void_p, c_char_p, c_char_p, POINTER(c_void_p))
def _resolve(first: bytes, second: bytes | None, addresses: Any) -> int | None:
    names = [name.decode(errors="replace") for name in (first, second) if name is not None]
    try:
        for index, address in enumerate(_symbols.find(*names).addresses):
            addresses[index] = address
    except BaseException as error:  # Not even KeyboardInterrupt may cross into C++.
        return ctypes.addressof(_lasting_text(str(error) or repr(error)))
    return None


@functools.cache
def _lasting_text(text: str) -> ctypes.Array[ctypes.c_char]:
    return ctypes.create_string_buffer(text.encode(errors="replace"))
