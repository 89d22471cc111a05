"""Graphs: work that is captured from a stream once, and replayed many times."""

from __future__ import annotations

import contextlib
import os
import weakref
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch

from cann_toolkit import _acl

from .. import _backend
from .._missing import missing_attribute
from . import _auto_dispatch, _runtime, graph_tasks, memory, streams, utils
from ._graph_memory import Lease, PoolHandle, checked_pool, new_pool, recipient_of

__all__ = ["NPUGraph", "graph", "graph_pool_handle"]

_MODES = ("global", "thread_local", "relaxed")  # In the order of aclmdlRICaptureMode.


def graph_pool_handle() -> PoolHandle:
    """Names a new memory pool, which several graphs may share."""
    return new_pool()


def _destroy(handle: int) -> None:
    _acl.library().aclmdlRIDestroy(handle)
    graph_tasks.groups_of_graphs.pop(handle, None)


class _Capture:
    """One capture, and the graph that it gives. Both go, with their memory, when this does."""

    def __init__(self, pool: PoolHandle, mode: str) -> None:
        self.pool = pool
        self.stream = streams.current_stream()
        self.has_ended = False
        self.updatable: list[_auto_dispatch.UpdatableCall] | None = None
        _runtime.call_on("aclmdlRICaptureBegin", self.stream, _MODES.index(mode))
        self.memory = Lease(pool, self.stream)
        self.handle = self.memory.recipient
        graph_tasks.groups_of_graphs[self.handle] = []
        weakref.finalize(self, _destroy, self.handle).atexit = False

    def is_in_progress(self) -> bool:
        return recipient_of(self.stream) == self.handle


class NPUGraph:
    def __init__(self) -> None:
        _backend.require()
        self._capture: _Capture | None = None

    def capture_begin(
        self, pool: PoolHandle | None = None, capture_error_mode: str = "global"
    ) -> None:
        """From here on, the current stream's work does not run: it goes into this graph."""
        if capture_error_mode not in _MODES:
            raise RuntimeError(
                f"capture_begin: capture_error_mode is {capture_error_mode!r}, not one of {_MODES}"
            )
        if self._capture is not None:
            raise RuntimeError(
                "capture_begin: this graph has a capture already; call reset() first"
            )
        if os.environ.get("TASK_QUEUE_ENABLE") == "2":
            raise RuntimeError("capture_begin: TASK_QUEUE_ENABLE is 2, but a capture needs 0 or 1")
        self._capture = _Capture(checked_pool(pool), capture_error_mode)

    def capture_end(self) -> None:
        capture, stream = self._capture, streams.current_stream()
        if capture is None or capture.has_ended:
            raise RuntimeError("capture_end: this graph is not being captured")
        if stream != capture.stream:
            raise RuntimeError(
                f"capture_end: the capture began on {capture.stream}, not on {stream}"
            )
        try:
            _runtime.handle_from("aclmdlRICaptureEnd", stream)
            capture.has_ended = True
        finally:
            if not capture.is_in_progress():  # It goes on after a call from the wrong thread.
                capture.memory.stop()
                self._capture = capture if capture.has_ended else None

    def replay(self) -> None:
        """Queues the captured work on the current stream of its device."""
        capture = self._ended("replay")
        device = capture.stream.device_index
        stream = _backend.stream_handle(device)
        _runtime.call("aclmdlRIExecuteAsync", device, capture.handle, stream)

    def reset(self) -> None:
        """Frees the graph, and its pool if no other graph shares that."""
        if self._capture is not None and not self._capture.has_ended:
            raise RuntimeError("reset: this graph is being captured; call capture_end() first")
        self._capture = None

    def pool(self) -> PoolHandle:
        return self._ended("pool").pool

    def debug_dump(self, debug_path: str | os.PathLike[str]) -> None:
        """Writes the graph's steps to a file, as JSON."""
        handle = self._ended("debug_dump").handle
        _runtime.check(_acl.library().aclmdlRIDebugJsonPrint(handle, os.fsencode(debug_path), 0))

    def update(self, cpu_update_input: Sequence[Mapping[str, Any]]) -> None:
        """Gives the updatable operators new arguments, and lets one replay go past them."""
        capture = self._ended("update")
        if capture.updatable is None:
            raise RuntimeError("update: the graph was not captured with auto_dispatch_capture=True")
        with streams.stream(_graph_stream(capture.stream.device_index, for_updates=True)):
            _auto_dispatch.update(capture.updatable, cpu_update_input)

    def _ended(self, who: str) -> _Capture:
        if self._capture is None or not self._capture.has_ended:
            raise RuntimeError(f"{who}: this graph has no finished capture")
        return self._capture


def _graph_stream(device: int, for_updates: bool) -> streams.Stream:
    return streams._with_id(device, _backend.call("graph_stream", for_updates))


class graph:
    """Captures the work of a `with` block in `npu_graph`."""

    def __init__(
        self,
        npu_graph: NPUGraph,
        pool: PoolHandle | None = None,
        stream: torch.Stream | None = None,
        auto_dispatch_capture: bool = False,
        capture_error_mode: str = "global",
    ) -> None:
        self.npu_graph = npu_graph
        self.pool = pool
        self.capture_stream = stream or _graph_stream(utils.current_device(), for_updates=False)
        self.auto_dispatch_capture = auto_dispatch_capture
        self.capture_error_mode = capture_error_mode

    def __enter__(self) -> None:
        utils.synchronize(self.capture_stream.device)
        memory.empty_cache()
        with contextlib.ExitStack() as undo:
            undo.enter_context(streams.stream(self.capture_stream))
            undo.enter_context(self._capturing())
            if self.auto_dispatch_capture and self.npu_graph._capture is not None:
                mode = _auto_dispatch.AutoDispatch()
                self.npu_graph._capture.updatable = mode.calls
                undo.enter_context(mode)
            self._undo = undo.pop_all()

    def __exit__(self, *error: Any) -> None:
        self._undo.__exit__(*error)

    @contextlib.contextmanager
    def _capturing(self) -> Iterator[None]:
        self.npu_graph.capture_begin(self.pool, self.capture_error_mode)
        try:
            yield
        except BaseException:
            # The block's own error says more than one about the capture that it spoilt.
            with contextlib.suppress(RuntimeError):
                self.npu_graph.capture_end()
            raise
        self.npu_graph.capture_end()


__getattr__ = missing_attribute("torch.npu.graphs")
