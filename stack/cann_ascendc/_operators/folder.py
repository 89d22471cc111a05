"""The files of an operator folder, and those of its neighbours that it uses."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from cann_toolkit._folders import EXPERIMENTAL

from .cmake_lists import module_option

# The subfolders of op_host/ and op_kernel/ that belong to one __NPU_ARCH__.
ARCH_FOLDERS = {2002: ("arch20",), 2201: ("arch22", "arch32"), 3510: ("arch35",)}
_INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">\n]+)', re.MULTILINE)
_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_IN_A_NEIGHBOUR = re.compile(r"(?:\.\./)+(\w+)/(.+)")
# Hand-written aclnn functions and tests may lie within op_host/, but are no part of the host.
_NOT_HOST = {"op_api", "tests"}


@dataclass(frozen=True)
class Folder:
    path: Path  # Absolute.

    @classmethod
    def at(cls, path: str | os.PathLike[str]) -> Folder:
        folder = cls(Path(path).resolve())
        if not folder.path.is_dir():
            raise FileNotFoundError(f"there is no folder {folder.path}")
        for part in ("op_host", "op_kernel"):
            if not any((folder.path / part).rglob("*.cpp")):
                raise FileNotFoundError(
                    f"{folder.path} has no .cpp file in {part}/, so it is no Ascend C operator"
                )
        return folder

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def identifier(self) -> str:
        return re.sub(r"\W", "_", self.name, flags=re.ASCII)

    @property
    def root(self) -> Path:
        """The top of the tree, were this `[experimental/]CATEGORY/NAME`."""
        top = self.path.parent.parent
        return top.parent if top.name == EXPERIMENTAL else top

    def neighbour(self, name: str) -> Folder | None:
        """Another operator of the tree. One of the same category comes first."""
        places = [self.path.parent / name]
        if (self.root / "common/inc").is_dir():  # Otherwise the root may be any folder at all.
            places += sorted(self.root.glob(f"*/{name}"))
        found = (path for path in places if any(path.glob("op_[hk]*")))
        return next(map(Folder, found), None)

    def host_include_dirs(self) -> list[Path]:
        common = self.root / "common/inc"
        folders = [each.path / "op_host" for each in (self, *self.dependencies())]
        folders += [self.path / "op_kernel", common, common / "op_host"]
        folders += [self.path.parent, self.path.parent.parent, self.root]
        return [folder for folder in dict.fromkeys(folders) if folder.is_dir()]

    def host_sources(self, arch: int) -> list[Path]:
        """Its own and those of its DEPENDENCIES."""
        own = self._own_host_sources(arch)
        shared = [
            source
            for dependency in self.dependencies()
            for source in dependency._own_host_sources(arch)
            if "_def" not in source.stem and not dependency._needs_atvoss(source)
        ]
        return [*shared, *own]

    def dependencies(self) -> list[Folder]:
        found = [self]
        for folder in found:  # It grows meanwhile.
            named = map(folder.neighbour, module_option(folder.path, "DEPENDENCIES"))
            found += [other for other in dict.fromkeys(named) if other and other not in found]
        return found[1:]

    def kernel_folder(self, name: str) -> Path | None:
        """What `../NAME/` means in a kernel, since CANN builds every op_kernel/ side by side."""
        if name == "inc":
            return self.root / "common/inc/op_kernel"
        neighbour = self.neighbour(name)
        return neighbour.path / "op_kernel" if neighbour else None

    def kernel_files(self, entries: Iterable[Path]) -> tuple[list[Path], dict[str, Path]]:
        """The files that these include, and the folders that they reach as `../NAME/`."""
        links: dict[str, Path] = {}

        def find(name: str) -> list[Path]:
            parts = _IN_A_NEIGHBOUR.fullmatch(name.removeprefix("./"))
            if parts and (folder := self.kernel_folder(parts[1])) and (folder / parts[2]).is_file():
                links[parts[1]] = folder
                return [folder / parts[2]]
            return [self.path / "op_kernel" / name]

        return _reached(entries, find), links

    def host_files(self, sources: Iterable[Path]) -> list[Path]:
        """Those and the files that they include."""
        folders = self.host_include_dirs()
        return _reached(sources, lambda name: [folder / name for folder in folders])

    def _needs_atvoss(self, source: Path) -> bool:
        """It would not compile, and many a dependency is there only for its aclnn function."""
        return any("atvoss/" in code_of(path) for path in self.host_files([source]))

    def _own_host_sources(self, arch: int) -> list[Path]:
        """Of two tilings that are registered, the later one wins. So the chip's own come last."""
        host = self.path / "op_host"
        by_subfolder: dict[str, list[Path]] = {}
        for source in sorted(host.rglob("*.cpp")):
            subfolders = source.relative_to(host).parts[:-1]
            if not _NOT_HOST.intersection(subfolders):
                chips = (part for part in subfolders if re.fullmatch(r"arch\d+", part))
                by_subfolder.setdefault(next(chips, ""), []).append(source)
        general = by_subfolder.pop("", [])
        own = [path for name in ARCH_FOLDERS.get(arch, ()) for path in by_subfolder.pop(name, [])]
        # A general tiling may call another chip's, unless that one stands alone.
        for sources in by_subfolder.values():
            if not any("IMPL_OP" in code_of(source) for source in sources):
                general += sources
        return [*general, *own]


def code_of(path: Path) -> str:
    """Its text without comments."""
    return _COMMENT.sub(lambda found: found[1] or " ", path.read_text(errors="replace"))


def _reached(sources: Iterable[Path], find: Callable[[str], list[Path]]) -> list[Path]:
    """Follows every #include, whatever #if it is under. `find` lists the places after its own."""
    reached = list(sources)
    for path in reached:  # It grows meanwhile.
        for name in _INCLUDE.findall(code_of(path)):
            beside = path.parent / name
            found = beside if beside.is_file() else next(filter(Path.is_file, find(name)), None)
            if found and found.resolve() not in reached:
                reached.append(found.resolve())
    return reached
