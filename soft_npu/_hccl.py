"""The "hccl" backend of torch.distributed: gloo, working on host views of npu tensors."""

from __future__ import annotations

import functools

import torch
import torch.distributed as dist

from . import _backend

_libraries: list[torch.library.Library] = []


def is_hccl_available() -> bool:
    return dist.is_available() and dist.is_gloo_available() and _backend.is_registered()


def install() -> None:
    dist.is_hccl_available = is_hccl_available  # type: ignore[attr-defined]
    if not is_hccl_available():
        return
    from . import _collectives

    # With npu as its only device, torch itself refuses CPU tensors, as it does on a card.
    dist.Backend.register_backend("hccl", dist.ProcessGroupGloo, devices=["npu"])
    library = torch.library.Library("c10d", "IMPL")
    _libraries.append(library)
    with _backend.overriding_kernels():
        for name in _collectives.NAMES:
            library.impl(name, functools.partial(_collectives.run, name), "PrivateUse1")
