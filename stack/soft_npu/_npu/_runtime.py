"""Calls the runtime's C functions for a torch stream."""

from __future__ import annotations

import ctypes
from typing import Any

import torch

from cann_toolkit import _acl

from .. import _backend


def check(status: int) -> None:
    if status:
        raise RuntimeError(f"{_acl.recent_error()} (status {status})")


def handle_of(stream: torch.Stream) -> int:
    if not isinstance(stream, torch.Stream) or stream.device.type != "npu":
        raise TypeError(f"stream must be a torch.npu.Stream, not {stream!r}")
    return _backend.stream_handle(stream.device_index, stream.stream_id)


def call(function: str, device: int, *arguments: Any) -> None:
    """In the device's context, which work for its streams needs."""
    acl = _acl.library()
    acl.softNpuHoldDevice(device)
    status = getattr(acl, function)(*arguments)
    acl.softNpuHoldDevice(_backend.call("current_device"))
    check(status)


def call_on(function: str, stream: torch.Stream, *arguments: Any) -> None:
    """For a function whose first argument is the stream."""
    handle = handle_of(stream)
    call(function, stream.device_index, handle, *arguments)


def handle_from(function: str, stream: torch.Stream) -> int:
    """For a function that takes the stream, and gives a handle."""
    made = ctypes.c_size_t()
    call_on(function, stream, ctypes.byref(made))
    return made.value
