"""The allocator's statistics and controls."""

from __future__ import annotations

import ctypes
import itertools
from typing import Any

from .. import _backend
from .._missing import missing_attribute
from .utils import _Device, _existing_index, is_initialized

__all__ = [
    "empty_cache",
    "max_memory_allocated",
    "max_memory_cached",
    "max_memory_reserved",
    "mem_get_info",
    "memory_allocated",
    "memory_cached",
    "memory_reserved",
    "memory_stats",
    "memory_stats_as_nested_dict",
    "memory_summary",
    "reset_accumulated_memory_stats",
    "reset_max_memory_allocated",
    "reset_max_memory_cached",
    "reset_peak_memory_stats",
    "set_per_process_memory_fraction",
]

# In the order of soft_npu_memory_stats in csrc/python_api.cpp.
_QUANTITIES = (
    *("allocation", "segment", "active", "inactive_split"),
    *("allocated_bytes", "reserved_bytes", "active_bytes", "inactive_split_bytes"),
    "requested_bytes",
)
_POOLS = ("all", "small_pool", "large_pool")
_MEASURES = ("current", "peak", "allocated", "freed")
_KEYS = (
    *map(".".join, itertools.product(_QUANTITIES, _POOLS, _MEASURES)),
    *("num_alloc_retries", "num_ooms", "num_device_alloc", "num_device_free"),
)


def memory_stats(device: _Device = None) -> dict[str, int]:
    """Counters with the names that CUDA's have, such as "active_bytes.all.peak"."""
    values = (ctypes.c_int64 * len(_KEYS))()
    _backend.call("memory_stats", _existing_index(device), values)
    return dict(zip(_KEYS, values))


def memory_stats_as_nested_dict(device: _Device = None) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    for key, value in memory_stats(device).items():
        *parents, leaf = key.split(".")
        level = nested
        for parent in parents:
            level = level.setdefault(parent, {})
        level[leaf] = value
    return nested


def memory_summary(device: _Device = None, abbreviated: bool = False) -> str:
    stats = memory_stats(device)
    lines = [f"npu:{_existing_index(device):<30}" + "".join(f"{name:>16}" for name in _MEASURES)]
    for quantity, pool in itertools.product(_QUANTITIES, _POOLS[:1] if abbreviated else _POOLS):
        row = f"{quantity}.{pool}"
        lines.append(f"{row:<34}" + "".join(f"{stats[f'{row}.{m}']:>16,}" for m in _MEASURES))
    return "\n".join([*lines, f"out of memory: {stats['num_ooms']} times"])


def memory_allocated(device: _Device = None) -> int:
    return memory_stats(device)["allocated_bytes.all.current"]


def max_memory_allocated(device: _Device = None) -> int:
    return memory_stats(device)["allocated_bytes.all.peak"]


def memory_reserved(device: _Device = None) -> int:
    return memory_stats(device)["reserved_bytes.all.current"]


def max_memory_reserved(device: _Device = None) -> int:
    return memory_stats(device)["reserved_bytes.all.peak"]


def mem_get_info(device: _Device = None) -> tuple[int, int]:
    """The free and the total bytes. Only this process's use counts."""
    total = _backend.call("capacity")
    return total - memory_reserved(device), total


def reset_peak_memory_stats(device: _Device = None) -> None:
    _backend.call("reset_peaks", _existing_index(device))


def reset_accumulated_memory_stats(device: _Device = None) -> None:
    _backend.call("reset_totals", _existing_index(device))


def empty_cache() -> None:
    if is_initialized():
        _backend.call_or_raise("empty_cache")


def set_per_process_memory_fraction(fraction: float, device: _Device = None) -> None:
    """Lets this process reserve only that share of the device's memory."""
    if not 0 <= fraction <= 1:
        raise ValueError(f"fraction is {fraction}, but must be between 0 and 1")
    _backend.call("set_fraction", _existing_index(device), fraction)


memory_cached = memory_reserved
max_memory_cached = max_memory_reserved
reset_max_memory_allocated = reset_max_memory_cached = reset_peak_memory_stats

__getattr__ = missing_attribute("torch.npu.memory")
