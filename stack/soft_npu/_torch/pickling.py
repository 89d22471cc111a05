"""Copying and pickling: of generators, of format labels, and of tensors for another process."""

from __future__ import annotations

import copyreg
import functools
import threading
from collections.abc import Callable
from multiprocessing.reduction import ForkingPickler
from typing import Any

import torch
from torch import UntypedStorage
from torch.multiprocessing import reductions

from cann_toolkit._patching import patch

from .. import _backend, _registration

_reduce_other_storage = reductions.reduce_storage
_LABELLED = (torch.Tensor, torch.nn.Parameter)
_sharing = threading.Lock()  # Each queue pickles on a thread of its own.


def _reduce_generator(generator: torch.Generator) -> Any:
    if generator.device.type != "npu":
        return generator.__reduce__()
    # torch asks every device but the CPU for an offset. Ours has none: the state says it all.
    state = (generator.initial_seed(), None, generator.get_state())
    return torch.Generator, (generator.device,), state


def _use_memory_of(storage: Any, host: UntypedStorage) -> None:
    _backend.call_operator("use_memory_of", storage, host)
    storage._shared_host = host


def _shared_host(storage: UntypedStorage) -> UntypedStorage:
    """A CPU storage in shared memory, whose bytes are from now on those of `storage` too."""
    with _sharing:
        host = getattr(storage, "_shared_host", None)
        if host is None or host.data_ptr() != storage.data_ptr():  # A resize ends the sharing.
            host = UntypedStorage._new_shared(storage.nbytes()).copy_(storage)
            _use_memory_of(storage, host)
        return host


def _rebuild_storage(host: UntypedStorage, index: int) -> UntypedStorage:
    _registration.register()  # The receiver may not have imported the device.
    storage = torch.empty(0, device=f"npu:{index}").untyped_storage()
    if host.nbytes():
        _use_memory_of(storage, host)
    return storage


def _reduce_storage(storage: UntypedStorage) -> Any:
    if storage.device.type != "npu":
        return _reduce_other_storage(storage)
    host = _shared_host(storage) if storage.nbytes() else UntypedStorage()
    return _rebuild_storage, (host, storage.device.index)


def _keeping_format(deep_copy: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(deep_copy)
    def labelled(self: Any, memo: Any) -> Any:
        copy = deep_copy(self, memo)
        if type(self) in _LABELLED and self.device.type == "npu":
            source, target = (each.untyped_storage().data_ptr() for each in (self, copy))
            _backend.call("set_format", target, _backend.call("format", source))
        return copy

    return labelled


def install() -> None:
    patch(
        "torch:Tensor",
        "__deepcopy__",
        _keeping_format(torch.Tensor.__deepcopy__),
        "a deep copy of an npu tensor keeps its format",
    )
    patch(
        "torch.nn:Parameter",
        "__deepcopy__",
        _keeping_format(torch.nn.Parameter.__deepcopy__),
        "a deep copy of an npu parameter keeps its format",
    )
    copyreg.pickle(torch.Generator, _reduce_generator)
    patch(
        "torch.multiprocessing.reductions",
        "reduce_storage",
        _reduce_storage,
        "an npu tensor is shared with another process",
    )
    ForkingPickler.register(UntypedStorage, _reduce_storage)  # torch has registered its own.
