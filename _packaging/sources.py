"""Which C++ files a set of operator folders needs."""

from __future__ import annotations

import os
import re
from pathlib import Path

from cann_toolkit._folders import OperatorFolder

from . import TREE, files_under

_TOOLKIT = TREE / "cann_toolkit"
_ASCEND_C = re.compile(rb"__aicore__|kernel_operator\.h|\bAscendC\b")
_INCLUDE = re.compile(rb'#\s*include\s*["<]([^">]+)')


def left_out(folders: list[OperatorFolder]) -> list[Path]:
    """The files that CMake would otherwise compile in vain."""
    sources = [source for folder in folders for source in cpu_sources(folder)]
    for_a_card = [path for folder in folders for path in _sources(folder) if path not in sources]
    return [*for_a_card, *_unused_units(sources)]


def cpu_sources(folder: OperatorFolder) -> list[Path]:
    """Beside Ascend C, only the files that use our toolkit: the others need a real CANN's."""
    sources = _sources(folder)
    return list(filter(_uses_toolkit, sources)) if has_ascend_c(folder) else sources


def api_headers(folder: OperatorFolder) -> list[Path]:
    places = ("op_api", "op_host/op_api")
    return [path for place in places for path in sorted(folder.path.glob(f"{place}/aclnn_*.h"))]


def _sources(folder: OperatorFolder) -> list[Path]:
    return [*sorted(folder.path.glob("op_api/*.cpp")), *sorted(folder.path.glob("op_kernel/*.cpp"))]


def has_ascend_c(folder: OperatorFolder) -> bool:
    kernels = files_under(folder.path / "op_kernel")
    return (folder.path / "op_host").is_dir() or any(
        _ASCEND_C.search(p.read_bytes()) for p in kernels
    )


def _uses_toolkit(source: Path) -> bool:
    names = _included_names(source)
    return any(name.startswith("soft_npu/") or (_TOOLKIT / name).is_file() for name in names)


def _unused_units(sources: list[Path]) -> list[Path]:
    """The shared kernels whose header nothing includes. `x_y.cpp` belongs to `x_y.h`, or `x.h`."""
    units = [
        path for part in ("kernels", "cube") for path in sorted(_TOOLKIT.glob(f"{part}/*.cpp"))
    ]
    headers = {unit: _header_of(unit) for unit in units}
    pending, reached = list(sources), set()
    while pending:
        path = pending.pop()
        if path not in reached:
            reached.add(path)
            included = (
                root / name for name in _included_names(path) for root in (path.parent, _TOOLKIT)
            )
            pending += [found.resolve() for found in included if found.is_file()]
            # One with no header of its own is needed by whatever uses its folder.
            pending += [unit for unit in units if headers[unit] in (path, path.parent)]
    return [unit for unit in units if unit not in reached]


def _header_of(unit: Path) -> Path:
    words = unit.stem.split("_")
    names = ("_".join(words[:count]) + ".h" for count in range(len(words), 0, -1))
    return next(filter(Path.is_file, map(unit.with_name, names)), unit.parent)


def _included_names(path: Path) -> list[str]:
    return [os.fsdecode(name) for name in _INCLUDE.findall(path.read_bytes())]
