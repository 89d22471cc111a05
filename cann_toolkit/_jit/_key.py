"""The cache key: everything that decides a library's contents, and no absolute path."""

from __future__ import annotations

import hashlib
import os
import platform
import re
import sysconfig
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ._errors import BuildError
from ._root import cache_root
from ._spec import BuildSpec

_INCLUDE = re.compile(
    rb'(?:^[ \t]*#[ \t]*include(?:_next)?|__has_include[ \t]*\()[ \t]*(?:["<]([^">\n]+)[">]|\w)',
    re.MULTILINE,
)
_HEADER_SUFFIXES = {".h", ".hh", ".hpp", ".hxx", ".inc", ".inl"}
_HEADER_DIR_FLAGS = ("-I", "-iquote", "-isystem", "-idirafter")
_PATH_FLAGS = (*_HEADER_DIR_FLAGS, "-include", "-L")


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def cache_key(spec: BuildSpec) -> str:
    flags = list(_split_paths((*spec.cxx_flags, "--link", *spec.ld_flags)))
    header_dirs = [*spec.include_dirs]
    header_dirs += [path for flag, path in flags if path and flag in _HEADER_DIR_FLAGS]
    inputs = [*spec.sources, *(path for _, path in flags if path and path.is_file())]
    try:
        files = [(path.name, digest(data)) for path, data in _with_headers(inputs, header_dirs)]
    except OSError as error:
        raise BuildError(f"cannot build {spec}: {error.filename}: {error.strerror}") from None
    contents = list(dict.fromkeys(files))  # A second copy of a header changes nothing.
    machine = (platform.machine(), sysconfig.get_config_var("SOABI"))
    return digest(ascii((contents, [flag for flag, _ in flags], spec.versions, machine)).encode())


def _split_paths(flags: Sequence[str]) -> Iterator[tuple[str, Path | None]]:
    """Each flag apart from the path that it names, if any."""
    words = iter(flags)
    for word in words:
        flag = next((flag for flag in _PATH_FLAGS if word.startswith(flag)), None)
        if flag:
            yield flag, Path(word[len(flag) :] or next(words, ""))
        elif os.path.isabs(word) and word.endswith((".a", ".o")):
            yield "", Path(word)
        elif Path(word).parent.parent == cache_root():
            yield Path(word).parent.name, None  # Another library of ours: its key stands for it.
        else:
            yield word, None


def _with_headers(files: Iterable[Path], dirs: Sequence[Path]) -> Iterator[tuple[Path, bytes]]:
    """The files and all that they might include.

    A cache hit may not run the preprocessor, so this takes every branch of every `#if`.
    """
    pending = list(files)
    seen = set()
    for path in pending:
        real_path = os.path.realpath(path)
        if real_path in seen:
            continue
        seen.add(real_path)
        data = path.read_bytes()
        yield path, data
        for name in _INCLUDE.findall(data):
            pending.extend(_candidates(os.fsdecode(name), (path.parent, *dirs)))


def _candidates(name: str, dirs: Sequence[Path]) -> list[Path]:
    if name:
        return [folder / name for folder in dirs if os.path.isfile(os.path.join(folder, name))]
    # A macro names the header, so it could be any.
    files = (path for folder in dirs for path in sorted(folder.rglob("*")))
    return [path for path in files if path.suffix in _HEADER_SUFFIXES and path.is_file()]
