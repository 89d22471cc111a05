"""The method of every benchmark: one process, contenders in turn, the least time of each."""

from __future__ import annotations

import ctypes
import platform
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from cann_toolkit import _paths

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4
# A turn is long enough for the clock, and for a contender to find its own data in the caches.
_TURN_SECONDS = 0.01


def least_seconds(
    contenders: Mapping[str, Callable[[], object]], seconds: float = 1.0, least_turns: int = 5
) -> dict[str, float]:
    """The least time of one call of each contender, measured for about `seconds` in all."""
    for run in contenders.values():
        run()  # Compiles, and fills the allocators.
    least = dict.fromkeys(contenders, float("inf"))
    deadline, turns = time.perf_counter() + seconds, 0
    while turns < least_turns or time.perf_counter() < deadline:
        turns += 1
        for name, run in contenders.items():
            turn_end = time.perf_counter() + _TURN_SECONDS
            while (start := time.perf_counter()) < turn_end:
                run()
                least[name] = min(least[name], time.perf_counter() - start)
    return least


def make_malloc_keep_memory() -> None:
    """From now on CPU tensors reuse touched pages, as the device's do. It cannot be undone."""
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_MAX, 0)
    libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


def cpu_name() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()


def kernel_isa() -> str:
    core = ctypes.CDLL(str(_paths.library("soft_npu_core")))
    core.softNpuGetIsaName.restype = ctypes.c_char_p
    return core.softNpuGetIsaName().decode()


def has_native_bfloat16() -> bool:
    return kernel_isa() == "avx512" and "avx512_bf16" in Path("/proc/cpuinfo").read_text()


def format_seconds(seconds: float) -> str:
    for unit, size in ("s", 1.0), ("ms", 1e-3):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def markdown_table(header: list[str], rows: list[list[str]]) -> str:
    rule = ["---", *["--:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, rule, *rows])
