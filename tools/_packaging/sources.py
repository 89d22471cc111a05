"""Which C++ files a set of operator folders needs."""

from __future__ import annotations

import os
import re
from pathlib import Path

from cann_toolkit._folders import OperatorFolder

from . import TOOLKIT

_INCLUDE = re.compile(rb'#\s*include\s*["<]([^">]+)')
_SYMBOL = re.compile(r"\b(aclnn\w+)GetWorkspaceSize\s*\(")


def left_out(folders: list[OperatorFolder], vendor: bool) -> list[Path]:
    """The files that CMake would otherwise compile in vain."""
    sources = [source for folder in folders for source in cpu_sources(folder)]
    for_a_card = [path for folder in folders for path in _sources(folder) if path not in sources]
    if not vendor:
        sources += [
            path for top in ("model", "opapi", "ops") for path in TOOLKIT.glob(f"{top}/**/*.cpp")
        ]
    return [*for_a_card, *_unused_units(sources)]


def cpu_sources(folder: OperatorFolder) -> list[Path]:
    """In an Ascend C operator, `op_api/*_cpu.cpp`. In any other, every source."""
    if has_ascend_c(folder):
        return sorted(folder.path.glob("op_api/*_cpu.cpp"))
    return _sources(folder)


def api_headers(folder: OperatorFolder) -> list[Path]:
    places = ("op_api", "op_host/op_api")
    return [path for place in places for path in sorted(folder.path.glob(f"{place}/aclnn_*.h"))]


def declared_symbols(folder: OperatorFolder) -> list[str]:
    """The aclnn functions that its headers and its CPU sources name."""
    files = [*api_headers(folder), *cpu_sources(folder)]
    return sorted(
        {name for path in files for name in _SYMBOL.findall(path.read_text(errors="replace"))}
    )


def _sources(folder: OperatorFolder) -> list[Path]:
    return [*sorted(folder.path.glob("op_api/*.cpp")), *sorted(folder.path.glob("op_kernel/*.cpp"))]


def has_ascend_c(folder: OperatorFolder) -> bool:
    return (folder.path / "op_host").is_dir()


def _unused_units(sources: list[Path]) -> list[Path]:
    """The shared kernels whose header nothing includes."""
    units = sorted([*TOOLKIT.glob("kernels/*.cpp"), *TOOLKIT.glob("cube/*.cpp")])
    reached = _reached(sources, {unit: _header_of(unit) for unit in units})
    return [unit for unit in units if unit not in reached]


def _reached(sources: list[Path], units: dict[Path, Path]) -> set[Path]:
    """The sources, the project's headers that they include, and the units of those headers."""
    pending, reached = list(sources), set()
    while pending:
        path = pending.pop()
        if path not in reached:
            reached.add(path)
            names = map(os.fsdecode, _INCLUDE.findall(path.read_bytes()))
            included = (root / name for name in names for root in (path.parent, TOOLKIT))
            pending += [found.resolve() for found in included if found.is_file()]
            pending += [unit for unit, header in units.items() if header in (path, path.parent)]
    return reached


def _header_of(unit: Path) -> Path:
    """`x_y.cpp` belongs to `x_y.h`, or else to `x.h`, or else to every header of its folder."""
    words = unit.stem.split("_")
    names = ("_".join(words[:count]) + ".h" for count in range(len(words), 0, -1))
    return next(filter(Path.is_file, map(unit.with_name, names)), unit.parent)
