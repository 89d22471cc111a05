"""Checks that all ranks make the same collective call, each on a device of its own.

gloo only moves bytes. Ranks that disagree would get wrong numbers from it, abort or hang. So before
each collective, the ranks gather a short description of one another's calls.
"""

from __future__ import annotations

import os
import re
import socket
import zlib
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves

from .hccl_rules import Reduction, reduction_of

# The c10d operators behind each collective. Ranks may use different forms of the same one.
_FORMS = {
    "all_reduce": ("allreduce_", "allreduce_coalesced_"),
    "reduce": ("reduce_",),
    "reduce_scatter": (
        "reduce_scatter_",
        "_reduce_scatter_base_",
        "reduce_scatter_tensor_coalesced_",
    ),
    "all_gather": (
        "allgather_",
        "allgather_coalesced_",
        "_allgather_base_",
        "allgather_into_tensor_coalesced_",
    ),
    "broadcast": ("broadcast_",),
    "gather": ("gather_",),
    "scatter": ("scatter_",),
    "all_to_all": ("alltoall_", "alltoall_base_"),
    "barrier": ("barrier",),
}
COLLECTIVE_OF = {form: collective for collective, forms in _FORMS.items() for form in forms}

_COLLECTIVES = list(_FORMS)
_DTYPES = sorted({kind for kind in vars(torch).values() if isinstance(kind, torch.dtype)}, key=str)
_NONE = -1


class _Header(NamedTuple):
    """A call as numbers. A field that does not apply is `_NONE`."""

    collective: int
    dtype: int = _NONE
    reduction: int = _NONE
    root: int = _NONE
    elements: int = _NONE
    division: int = _NONE  # A checksum of how a coalesced call divides them among tensors.
    machine: int = _NONE
    device: int = _NONE


# The fields that must be equal, with their names and values as an error gives them.
_COMPARED: dict[str, tuple[str, Any]] = {
    "collective": ("collective", _COLLECTIVES.__getitem__),
    "dtype": ("dtype", _DTYPES.__getitem__),
    "reduction": ("reduction", lambda kind: Reduction(kind).name),
    "root": ("root rank", str),
    "elements": ("count of elements", str),
    "division": ("sizes of the coalesced tensors", "checksum {}".format),
}


def describe(name: str, arguments: dict[str, Any], ranks: int) -> list[int]:
    """A header, then the elements that this rank sends to each rank, and expects from each."""
    collective = COLLECTIVE_OF[name]
    header = _Header(_COLLECTIVES.index(collective))
    sent = expected = [0] * ranks
    if collective == "barrier":
        return [*header, *sent, *expected]

    outputs, inputs = map(tree_leaves, list(arguments.values())[:2])
    own = inputs if collective in ("all_gather", "gather") else outputs
    reduction = reduction_of(arguments)
    header = header._replace(
        dtype=_DTYPES.index(own[0].dtype),
        reduction=_NONE if reduction is None else int(reduction),
        root=arguments.get("root_rank", _NONE),
        machine=_machine(),
        device=_physical_id(own[0].device.index),
    )
    counts = [tensor.numel() for tensor in own]
    if "coalesced" in name or collective not in ("all_gather", "reduce_scatter", "all_to_all"):
        header = header._replace(elements=sum(counts), division=zlib.crc32(str(counts).encode()))
    elif collective == "all_gather":
        sent, expected = counts * ranks, _shares(outputs, None, ranks)
    elif collective == "reduce_scatter":
        sent, expected = _shares(inputs, None, ranks), counts * ranks
    else:
        sent = _shares(inputs, arguments.get("input_split_sizes"), ranks)
        expected = _shares(outputs, arguments.get("output_split_sizes"), ranks)
    return [*header, *sent, *expected]


def _shares(tensors: list[Tensor], rows: list[int] | None, ranks: int) -> list[int]:
    """The elements for each rank: a tensor each, or one tensor cut into `rows` or evenly."""
    if len(tensors) > 1:
        shares = [tensor.numel() for tensor in tensors]
    elif rows:
        shares = [count * tensors[0].shape[1:].numel() for count in rows]
    else:
        shares = [tensors[0].numel() // ranks] * ranks
    if len(shares) != ranks:
        raise ValueError(f"hccl: the call has {len(shares)} parts, but the group has {ranks} ranks")
    return shares


def _machine() -> int:
    # Each node of torchrun counts as a machine, so that one host can stand for several.
    return zlib.crc32(f"{socket.gethostname()} {os.environ.get('GROUP_RANK')}".encode())


def _physical_id(index: int) -> int:
    visible = re.findall(r"\d+", os.environ.get("ASCEND_RT_VISIBLE_DEVICES", ""))
    return int(visible[index]) if index < len(visible) else index


def compare(name: str, descriptions: list[list[int]]) -> None:
    """Raises unless the calls fit together. Every rank comes to the same verdict."""
    caller, width = f"hccl {COLLECTIVE_OF[name]}", len(_Header._fields)
    headers = [_Header(*row[:width]) for row in descriptions]
    if not os.environ.get("HCCL_NPU_SOCKET_PORT_RANGE"):
        _expect_own_devices(caller, headers)
    for field, (subject, show) in _COMPARED.items():
        values = [getattr(header, field) for header in headers]
        for rank, value in enumerate(values):
            if value != values[0]:
                raise RuntimeError(
                    f"{caller}: the ranks disagree on the {subject} (EI0005): "
                    f"rank 0 has {show(values[0])}, and rank {rank} has {show(value)}"
                )
    ranks = len(descriptions)
    for source, row in enumerate(descriptions):
        for target, sent in enumerate(row[width : width + ranks]):
            expected = descriptions[target][width + ranks + source]
            if sent != expected:
                raise RuntimeError(
                    f"{caller}: the ranks disagree on the count of elements (EI0005): "
                    f"rank {source} sends {sent} to rank {target}, which expects {expected}"
                )


def _expect_own_devices(caller: str, headers: list[_Header]) -> None:
    users: dict[tuple[int, int], int] = {}
    for rank, header in enumerate(headers):
        first = users.setdefault((header.machine, header.device), rank)
        if first != rank and header.device != _NONE:
            raise RuntimeError(
                f"{caller}: ranks {first} and {rank} both use device {header.device} of one "
                "machine. Call torch.npu.set_device(local_rank) in each rank, or set "
                "HCCL_NPU_SOCKET_PORT_RANGE to let ranks share a device"
            )
