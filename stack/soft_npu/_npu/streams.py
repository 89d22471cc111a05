"""Streams and events, which are ACL's. Work runs at once, and the runtime checks its waits."""

from __future__ import annotations

import contextlib
import ctypes
from collections.abc import Iterator
from typing import Any

import torch

from .. import _backend
from . import utils
from .utils import _Device, _existing_device

__all__ = [
    "Event",
    "Stream",
    "current_stream",
    "default_stream",
    "is_current_stream_capturing",
    "set_stream",
    "stream",
]


class Stream(torch.Stream):
    def __new__(cls, device: _Device = None, priority: int = 0, **identity: int) -> Stream:
        if identity:
            return super().__new__(cls, **identity)
        return super().__new__(cls, _existing_device(device), priority=priority)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    @property
    def npu_stream(self) -> int:
        """The aclrtStream."""
        return _backend.stream_handle(self.device_index, self.stream_id)

    def record_event(self, event: Any = None) -> Any:
        event = Event() if event is None else event
        event.record(self)
        return event

    def wait_event(self, event: Any) -> None:
        event.wait(self)

    def __repr__(self) -> str:
        return f"<torch.npu.Stream device={self.device} stream_id={self.stream_id}>"


class Event(torch.Event):
    _timed = False

    def __new__(
        cls, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False
    ) -> Event:
        _backend.require()
        if interprocess:
            raise NotImplementedError("Event: the software NPU has no interprocess=True")
        event = super().__new__(cls, "npu", enable_timing=enable_timing, blocking=blocking)
        event._timed = enable_timing
        return event

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def record(self, stream: Any = None) -> None:
        super().record(_plain(current_stream() if stream is None else stream))

    def elapsed_time(self, end_event: Any) -> float:
        """Milliseconds from this event's recording to that of `end_event`."""
        if not (self._timed and end_event._timed):
            raise RuntimeError("elapsed_time: both events must be made with enable_timing=True")
        # torch.Event.elapsed_time refuses subclasses.
        elapsed = ctypes.c_double()
        _backend.call_or_raise(
            "elapsed_time", self.event_id, end_event.event_id, ctypes.byref(elapsed)
        )
        return elapsed.value

    def wait(self, stream: Any = None) -> None:
        super().wait(_plain(current_stream() if stream is None else stream))


def _identity(stream: torch.Stream) -> dict[str, Any]:
    return {name: getattr(stream, name) for name in ("stream_id", "device_index", "device_type")}


def _plain(stream: torch.Stream) -> torch.Stream:
    return torch.Stream(**_identity(stream))


def current_stream(device: _Device = None) -> Stream:
    index = _existing_device(device).index
    return Stream(**_identity(torch._C._accelerator_getStream(index)))


def _with_id(device: _Device, stream_id: int) -> Stream:
    return Stream(**{**_identity(current_stream(device)), "stream_id": stream_id})


def default_stream(device: _Device = None) -> Stream:
    return _with_id(device, 0)


def set_stream(stream: torch.Stream | None) -> None:
    """Makes the stream, and its device, current on this thread."""
    if stream is None:
        return
    # Dynamo would put torch's own setter in a graph, and AOTAutograd would then drop it for having
    # no result. A call to the backend breaks the graph, and so happens every time.
    _backend.call_or_raise("set_stream", _existing_device(stream.device).index, stream.stream_id)


@contextlib.contextmanager
def stream(stream: torch.Stream | None) -> Iterator[None]:
    """Makes a stream, and its device, current inside a `with` block. None does nothing."""
    if stream is None:
        yield
        return
    with utils.device(stream.device):
        previous = current_stream()
        set_stream(stream)
        try:
            yield
        finally:
            set_stream(previous)


def is_current_stream_capturing() -> bool:
    return (
        not torch.compiler.is_dynamo_compiling()
        and utils.is_initialized()
        and _backend.call("is_capturing")
    )
