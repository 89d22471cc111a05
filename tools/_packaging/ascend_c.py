"""Ascend C operators in a package: their generated aclnn functions, and their sources.

Which kernels an operator needs is known only when it is called. So the package holds its sources,
and the generated function has them compiled at first use.
"""

from __future__ import annotations

import ctypes
import json
import os
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from cann_ascendc._operators import errors
from cann_ascendc._operators.aclnn import Function
from cann_ascendc._operators.cmake_lists import module_option
from cann_ascendc._operators.definition import Definition
from cann_ascendc._operators.folder import ARCH_FOLDERS, Folder, code_of
from cann_ascendc._operators.host import host_spec
from cann_ascendc._operators.loading import require_supported
from cann_toolkit import _paths
from cann_toolkit._folders import OperatorFolder
from cann_toolkit._jit import BuildError

from . import TOOLKIT, UsageError, files_under, notice
from .sources import cpu_sources, declared_symbols, has_ascend_c


@dataclass
class AscendC:
    """The Ascend C operators of one build."""

    pending: list[OperatorFolder] = field(default_factory=list)
    functions: dict[OperatorFolder, Function] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)  # Why each symbol is missing.

    @classmethod
    def among(cls, folders: list[OperatorFolder]) -> AscendC:
        """Where a folder also has a CPU version, that one is built."""
        found = cls()
        for folder in folders:
            if has_ascend_c(folder) and not cpu_sources(folder):
                found._sort(folder)
        return found

    def generate(self, build: Path) -> list[Path]:
        """Writes the functions, and returns their sources. `build` must hold the host library."""
        sources = []
        for folder in self.pending:
            try:
                is_inner = "aclnn_inner" in module_option(folder.path, "ACLNNTYPE")
                function = Function(_definition(Folder.at(folder.path), build), is_inner)
                inside = folder.path.relative_to(Folder(folder.path).root)
                source = function.source(f"../{_paths.ASCEND_C}/{inside}")
            except errors.Unsupported as error:
                self._refuse(folder, str(error))
                continue
            except (BuildError, FileNotFoundError) as error:
                raise UsageError(str(error)) from None
            self.functions[folder] = function
            sources.append(build / "generated" / f"{function.file_stem}.cpp")
            _write_if_changed(sources[-1], source)
            _write_if_changed(sources[-1].with_suffix(".h"), function.header())
        return sources

    def install(self, prefix: Path) -> None:
        """The headers, the sources, and the reasons for what was left out."""
        target = prefix / _paths.ASCEND_C
        shutil.rmtree(target, ignore_errors=True)
        for folder, function in self.functions.items():
            _write_if_changed(
                prefix / "include/aclnnop" / f"{function.file_stem}.h", function.header()
            )
            source = Folder(folder.path)
            for path in _needed_files(source):
                if source.root not in path.parents:
                    raise UsageError(f"{folder.path} includes {path}, which is outside the tree")
                copy = target / path.relative_to(source.root)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy)
        if self.refused:
            _write_if_changed(target / _paths.REFUSED, json.dumps(self.refused))

    def _sort(self, folder: OperatorFolder) -> None:
        kinds = module_option(folder.path, "ACLNNTYPE")
        is_hand_written = any(folder.path.glob("**/op_api/aclnn_*.cpp"))
        if is_hand_written:
            self._refuse(
                folder,
                "its aclnn function is written by hand with CANN's opdev interface, which is not "
                "supported on the software NPU. Add an op_api/*_cpu.cpp, or use load_operator",
            )
        if "aclnn_exclude" in kinds or (is_hand_written and not kinds):
            return
        if any("OP_ADD" in code_of(path) for path in folder.path.glob("op_host/**/*.cpp")):
            self.pending.append(folder)
        else:
            self._refuse(folder, "its op_host/ has no OpDef")

    def _refuse(self, folder: OperatorFolder, reason: str) -> None:
        message = f"skipping the Ascend C in {folder.category}/{folder.name}: {reason}"
        notice(message)
        usual = f"aclnn{folder.name.title().replace('_', '')}"
        self.refused.update(dict.fromkeys(declared_symbols(folder) or [usual], message))


def _definition(folder: Folder, build: Path) -> Definition:
    sources = folder.host_sources(max(ARCH_FOLDERS))
    # The rest is compiled at first use, for the chip of the day, unless the OpDef refers to it.
    defining = [path for path in sources if "OP_ADD" in code_of(path)]
    stands_alone = not any(re.search(r"\bSet(Tiling|Infer)", code_of(path)) for path in defining)
    headers = [build / "host_aliases", TOOLKIT / "include"]
    built = errors.build_host(
        host_spec(folder, defining if stands_alone else sources, headers, build / "lib64")
    )
    describe = ctypes.CDLL(str(build / "lib64/libsoft_npu_op_host.so")).softNpuDescribeHostLibrary
    text = ctypes.c_char_p()
    if describe(os.fsencode(built), os.fsencode(folder.name), ctypes.byref(text)) != 0:
        raise UsageError(os.fsdecode(text.value or b""))
    definition = Definition.parse(text.value or b"", folder.name)
    require_supported(definition)
    return definition


def _needed_files(folder: Folder) -> set[Path]:
    """For any chip."""
    hosts = {path for arch in ARCH_FOLDERS for path in folder.host_sources(arch)}
    kernels, _ = folder.kernel_files(files_under(folder.path / "op_kernel"))
    lists = [
        path
        for each in (folder, *folder.dependencies())
        for path in each.path.glob("**/CMakeLists.txt")
    ]
    return {*folder.host_files(hosts), *kernels, *lists}


def _write_if_changed(path: Path, text: str) -> None:
    """So that ninja compiles it only then."""
    if not path.is_file() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
