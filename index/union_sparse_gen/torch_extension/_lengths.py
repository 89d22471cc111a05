"""Reads and checks the requests' lengths on the host, where they decide the results' shapes."""

from __future__ import annotations

import torch
from torch import Tensor

_LONGEST = torch.iinfo(torch.int32).max


def lengths_of(
    side: str, totals: Tensor | None, used: Tensor | None, total: int | None = None
) -> list[int]:
    """From `cu_sqlen_<side>`, which must end at `total` if that is given, and `seq_used_<side>`."""
    totals_name, used_name = f"cu_sqlen_{side}", f"seq_used_{side}"
    if totals is None:
        if used is None:
            raise _refusal(f"{used_name} is required without {totals_name}")
        rooms = [_LONGEST] * used.numel()
    else:
        rooms = _steps(_values(totals, totals_name), totals_name, total)
    if used is None:
        return rooms
    lengths = _values(used, used_name)
    if len(lengths) != len(rooms):
        raise _refusal(f"{used_name} has {len(lengths)} lengths, but must have {len(rooms)}")
    for request, (length, room) in enumerate(zip(lengths, rooms)):
        most = min(room, _LONGEST)
        if not 0 <= length <= most:
            raise _refusal(f"{used_name}[{request}] is {length}, but must be from 0 to {most}")
    return lengths


def _steps(ends: list[int], name: str, total: int | None) -> list[int]:
    steps = [end - start for start, end in zip(ends, ends[1:])]
    if ends[:1] != [0] or min(steps, default=0) < 0:
        raise _refusal(f"{name} must start at 0 and never fall")
    if total is not None and ends[-1] != total:
        raise _refusal(f"{name} ends at {ends[-1]}, but must end at the {total} queries")
    return steps


def _values(tensor: Tensor, name: str) -> list[int]:
    if not tensor.is_cpu:
        raise _refusal(f"{name} is on {tensor.device}, but must be on the CPU")
    if tensor.dtype not in (torch.int32, torch.int64):
        raise _refusal(f"{name} has dtype {tensor.dtype}, but must be int32 or int64")
    if tensor.dim() != 1:
        raise _refusal(f"{name} has shape {list(tensor.shape)}, but must have 1 dimension")
    return tensor.tolist()


def _refusal(reason: str) -> RuntimeError:
    return RuntimeError(f"union_sparse_gen: {reason}")
