"""How one kernel of an operator is compiled: for one chip, tiling key and column of types."""

from __future__ import annotations

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from cann_toolkit import _jit
from cann_toolkit._dtypes import AclDtype
from cann_toolkit._jit._errors import unwritable_cache
from cann_toolkit._jit._key import digest

from .._flags import include_dirs, kernel_flags, link_flags
from .cmake_lists import kernel_options
from .definition import Definition
from .entry import entry_text
from .folder import ARCH_FOLDERS, Folder

# `../NAME/x.h` is found from the first, and `../../NAME/x.h` from the second.
_BELOW_LINKS = ("_", "_/_")


def kernel_spec(
    folder: Folder, definition: Definition, chip: str, arch: int, key: int, column: int, debug: bool
) -> _jit.BuildSpec:
    """`chip` is as AddConfig names it."""
    options = kernel_options(folder.path, chip)
    source = _kernel_source(folder, definition, arch, options.source)
    files, links = folder.kernel_files([source])
    stage = _stage(folder, entry_text(definition, files, key, column), links)
    dtypes = [port.types[column] for port in (*definition.inputs, *definition.outputs)]
    names = dict.fromkeys(each.python_name or each.name for each in AclDtype if each in dtypes)
    return _jit.BuildSpec(
        f"{folder.identifier}_kernel",
        sources=(stage / "entry.cpp",),
        include_dirs=(
            folder.path / "op_kernel",
            *(stage / below for below in _BELOW_LINKS),
            *include_dirs(),
        ),
        cxx_flags=(
            *kernel_flags(arch, options.auto_sync),
            *options.defines,
            "-fvisibility=hidden",
            *(["-O0", "-g"] if debug else ["-O1"]),
        ),
        ld_flags=(*link_flags(), "-lsoft_npu_core", "-Wl,--no-undefined"),
        title=f"the kernel of {folder.name} for {', '.join(names)} and tiling key {key}",
    )


def _kernel_source(folder: Folder, definition: Definition, arch: int, listed: str | None) -> Path:
    stems = [definition.kernel_file, (listed or "").removesuffix(".cpp")]
    stems += [definition.snake_name, folder.name]
    names = list(dict.fromkeys(f"{stem}.cpp" for stem in stems if stem))
    for name in names:
        for subfolder in ("", *ARCH_FOLDERS.get(arch, ())):
            if (path := folder.path / "op_kernel" / subfolder / name).is_file():
                return path
    raise _jit.BuildError(f"{folder.path / 'op_kernel'} has no {' or '.join(names)}")


def _stage(folder: Folder, entry: str, links: dict[str, Path]) -> Path:
    """A folder of the cache with `entry.cpp` and the links. Its name stands for its contents."""
    contents = digest(os.fsencode(entry + repr(sorted(links.items()))))
    stage = _jit.cache_root() / f"{folder.identifier}_entry-{contents}"
    if stage.is_dir():
        return stage
    try:
        stage.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=stage.parent) as scratch:
            draft = Path(scratch, "stage")
            (draft / _BELOW_LINKS[-1]).mkdir(parents=True)
            (draft / "entry.cpp").write_bytes(os.fsencode(entry))
            for name, target in links.items():
                (draft / name).symlink_to(target)
            with suppress(OSError):  # Another process has written the same.
                draft.rename(stage)
    except OSError as error:
        raise unwritable_cache(stage.parent, error.strerror or str(error)) from error
    return stage
