"""How an ordinary C++ compiler builds an Ascend C kernel."""

from __future__ import annotations

from pathlib import Path

from cann_toolkit import _paths

# __CCE_AICORE__ for each __NPU_ARCH__.
_CORE_VERSIONS = {1001: 100, 2002: 200, 2201: 220, 3002: 300, 3510: 310}
_LANGUAGE = [
    "-std=c++17",
    "-ffp-contract=off",
    "-fno-strict-aliasing",  # Kernels view one buffer or register as several types.
    "-Wno-narrowing",
    "-Wno-unknown-pragmas",
    "-Wno-attributes",
    "-Wno-psabi",
    "-DASC_DEVKIT_MAJOR=9",
]


def arch_of(name: str) -> int:
    """The `__NPU_ARCH__` of a value of `--npu-arch`, such as "dav-2201"."""
    known = {f"dav-{arch}": arch for arch in _CORE_VERSIONS}
    if name not in known:
        raise ValueError(f"--npu-arch is {name!r}, but must be one of {', '.join(known)}")
    return known[name]


def kernel_flags(arch: int, auto_sync: bool = True) -> list[str]:
    """The flags of a kernel for that `__NPU_ARCH__`, apart from -O and -I."""
    return [
        *_LANGUAGE,
        f"-D__NPU_ARCH__={arch}",
        f"-D__CCE_AICORE__={_CORE_VERSIONS[arch]}",
        f"-DSOFT_NPU_AUTO_SYNC={int(auto_sync)}",
    ]


def include_dirs() -> list[Path]:
    headers = _paths.home() / "include"
    return [headers / "ascendc", headers]


def link_flags() -> list[str]:
    """They set no run path."""
    return [f"-L{_paths.library('soft_npu_ascendc').parent}", "-lsoft_npu_ascendc", "-lascendcl"]
