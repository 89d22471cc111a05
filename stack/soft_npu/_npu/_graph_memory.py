"""The pools that hold the tensors made during captures. See csrc/graph_pools.cpp."""

from __future__ import annotations

import itertools
import weakref

import torch

from cann_toolkit import _acl

from .. import _backend
from ._runtime import handle_of

PoolHandle = tuple[int, int]

_numbers = itertools.count(1)


def new_pool() -> PoolHandle:
    return 0, next(_numbers)


def checked_pool(pool: object) -> PoolHandle:
    if pool is None:
        return new_pool()
    if isinstance(pool, (tuple, list)) and [type(part) for part in pool] == [int, int]:
        return pool[0], pool[1]
    raise TypeError(f"pool must come from graph_pool_handle() or NPUGraph.pool(), not be {pool!r}")


def recipient_of(stream: torch.Stream) -> int:
    """The C handle of the graph or task group that the stream's work goes into, or 0."""
    return _acl.library().softNpuGetRecipient(handle_of(stream)) or 0


class Lease:
    """Keeps a pool alive. Until `stop`, what the stream's recipient needs is allocated there."""

    def __init__(self, pool: PoolHandle, stream: torch.Stream) -> None:
        self.recipient = recipient_of(stream)
        _backend.call("join_graph_pool", pool[1], self.recipient)
        weakref.finalize(self, _backend.call, "leave_graph_pool", pool[1]).atexit = False

    def stop(self) -> None:
        _backend.call("end_route", self.recipient)
