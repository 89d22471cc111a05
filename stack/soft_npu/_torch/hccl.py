"""The "hccl" backend of torch.distributed: gloo, working on host views of npu tensors."""

from __future__ import annotations

import functools
from typing import Any

import torch
import torch.distributed as dist

from cann_toolkit._patching import patch

from .. import _backend

_libraries: list[torch.library.Library] = []


def is_hccl_available() -> bool:
    return dist.is_available() and dist.is_gloo_available() and _backend.is_registered()


def install() -> None:
    dist.is_hccl_available = is_hccl_available  # type: ignore[attr-defined]
    if not is_hccl_available():
        return
    from . import collectives

    # With npu as its only device, torch itself refuses CPU tensors, as it does on a card.
    dist.Backend.register_backend("hccl", dist.ProcessGroupGloo, devices=["npu"])
    library = torch.library.Library("c10d", "IMPL")
    _libraries.append(library)
    with _backend.overriding_kernels():
        for name in collectives.NAMES:
            library.impl(name, functools.partial(collectives.run, name), "PrivateUse1")
    _mend_default_backends()
    dist.ProcessGroupGloo.get_hccl_comm_name = _get_hccl_comm_name  # type: ignore[attr-defined]


def _get_hccl_comm_name(backend: Any, rank: int, init_comm: bool = True) -> str:
    """The name by which a fused operator finds this backend's group. `init_comm` has no effect."""
    if rank < 0:
        raise RuntimeError(f"get_hccl_comm_name: rank is {rank}, but must not be negative")
    npu = torch.device("npu")
    for group, name in dist.distributed_c10d._world.pg_names.items():
        if npu in group._device_types and group._get_backend(npu) is backend:
            return name
    raise RuntimeError("get_hccl_comm_name: this is not the hccl backend of a live process group")


def _mend_default_backends() -> None:
    """Once a plugin is registered, torch gives some groups a default backend that they lack."""
    c10d: Any = dist.distributed_c10d
    new_group = c10d._new_process_group_helper

    @functools.wraps(new_group)
    def mended(*args: Any, **kwargs: Any) -> Any:
        group, store = new_group(*args, **kwargs)
        if isinstance(group, dist.ProcessGroup):
            backends = set(c10d._world.pg_backend_config[group].split(","))
            if backends == {"npu:hccl"}:
                group._set_default_backend(dist.ProcessGroup.BackendType.CUSTOM)
            elif backends <= {"cpu:gloo", "npu:hccl"}:
                group._set_default_backend(dist.ProcessGroup.BackendType.GLOO)
        return group, store

    patch(
        "torch.distributed.distributed_c10d",
        "_new_process_group_helper",
        mended,
        "a group's default backend must be one that it has",
    )
