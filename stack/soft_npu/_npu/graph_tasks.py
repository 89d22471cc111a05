"""Changing a captured graph: task groups, and the external events that pause a replay for them."""

from __future__ import annotations

import ctypes
import weakref

import torch

from cann_toolkit import _acl

from . import _runtime
from ._graph_memory import Lease, new_pool, recipient_of
from .streams import current_stream
from .utils import current_device

__all__ = [
    "ExternalEvent",
    "graph_task_group_begin",
    "graph_task_group_end",
    "graph_task_update_begin",
    "graph_task_update_end",
]

_ACL_EVENT_EXTERNAL = 0x20


class ExternalEvent:
    """An event between a graph and what is outside it. One record serves one wait."""

    def __init__(self) -> None:
        handle = ctypes.c_size_t()
        _runtime.call(
            "aclrtCreateEventWithFlag", current_device(), ctypes.byref(handle), _ACL_EVENT_EXTERNAL
        )
        self._handle = handle.value
        weakref.finalize(self, _acl.library().aclrtDestroyEvent, self._handle).atexit = False

    def wait(self, stream: torch.Stream | None = None) -> None:
        """Holds the stream, or each replay that it is capturing, until the event is recorded."""
        _runtime.call_on("aclrtStreamWaitEvent", _or_current(stream), self._handle)

    def record(self, stream: torch.Stream | None = None) -> None:
        self._queue("aclrtRecordEvent", _or_current(stream))

    def reset(self, stream: torch.Stream | None = None) -> None:
        self._queue("aclrtResetEvent", _or_current(stream))

    def _queue(self, function: str, stream: torch.Stream) -> None:
        handle = _runtime.handle_of(stream)
        _runtime.call(function, stream.device_index, self._handle, handle)


def _or_current(stream: torch.Stream | None) -> torch.Stream:
    return current_stream() if stream is None else stream


class TaskGroup:
    """The handle of some operators of a graph, which an update may replace."""

    def __init__(self, handle: int) -> None:
        self.handle = handle
        # For what the latest update allocated, such as a workspace. It cannot share the graph's
        # pool, whose free blocks hold other operators' results during a replay.
        self.memory: Lease | None = None


# By the graph's handle. A graph keeps its groups, and so their memory, until it is reset.
groups_of_graphs: dict[int, list[TaskGroup]] = {}
# The updates in progress, by the stream's handle.
_updates: dict[int, tuple[TaskGroup, Lease]] = {}


def graph_task_group_begin(stream: torch.Stream) -> None:
    """While the stream captures: the operators from here on form a group."""
    _runtime.call_on("aclmdlRICaptureTaskGrpBegin", stream)


def graph_task_group_end(stream: torch.Stream) -> TaskGroup:
    group = TaskGroup(_runtime.handle_from("aclmdlRICaptureTaskGrpEnd", stream))
    groups_of_graphs.get(recipient_of(stream), []).append(group)
    return group


def graph_task_update_begin(stream: torch.Stream, handle: TaskGroup) -> None:
    """The stream's operators from here on do not run: they replace those of the group."""
    if not isinstance(handle, TaskGroup):
        raise TypeError(f"handle must come from graph_task_group_end, not be {handle!r}")
    _runtime.call_on("aclmdlRICaptureTaskUpdateBegin", stream, handle.handle)
    _updates[_runtime.handle_of(stream)] = handle, Lease(new_pool(), stream)


def graph_task_update_end(stream: torch.Stream) -> None:
    update = _updates.pop(_runtime.handle_of(stream), None)
    if update is not None:
        update[1].stop()
    _runtime.call_on("aclmdlRICaptureTaskUpdateEnd", stream)
    if update is not None:
        group, memory = update
        group.memory = memory
