"""Lets a package that is being imported, or a command, give way to another of its name.

A stand-in gives way to the real package. A `_stand_in.py` marks a package as a stand-in.
"""

from __future__ import annotations

import contextlib
import importlib.util
import os
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from . import _paths


def hand_over(name: str) -> bool:
    """Imports a real package of this name in place of the stand-in, if any is installed."""
    return _import_in_place(find_real(name))


def hand_over_to_wheel(name: str, file: str) -> bool:
    """Imports the installed package in place of its source folder, which is at `file`.

    Python looks in the current folder first. In the root of a clone it so finds the source, which
    lacks the operators that a wheel gathers into the package.
    """
    installed = _paths.beside_toolkit(name) / "__init__.py"
    if _paths.source_tree() or not installed.is_file() or installed.samefile(file):
        return False
    return _import_in_place(importlib.util.spec_from_file_location(name, installed))


def become_real_program(name: str, arguments: list[str], ours: str) -> None:
    """Runs a real program of this name, if any is on the path. Ours names the package `ours`."""
    handed_over = f"_CANN_{name.upper()}_HANDED_OVER"
    if os.environ.get(handed_over):  # The other one was a wrapper of ours.
        return
    for folder in os.get_exec_path():
        path = Path(folder, name)
        with contextlib.suppress(OSError):
            if path.is_file() and os.access(path, os.X_OK) and not _mentions(path, ours):
                os.execve(path, [str(path), *arguments], {**os.environ, handed_over: "1"})


def find_real(name: str) -> ModuleSpec | None:
    """The first package of this name that is not a stand-in."""
    for spec in _candidates(name):
        if spec and spec.loader and spec.origin and not _is_stand_in(spec.origin):
            return spec
    return None


def _import_in_place(spec: ModuleSpec | None) -> bool:
    if spec is None or spec.loader is None:
        return False
    sys.modules.pop(spec.name, None)  # An extension module would be initialised into it.
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return True


def _candidates(name: str) -> Iterator[ModuleSpec | None]:
    for finder in sys.meta_path:
        if finder is PathFinder:  # It would stop at the first hit, which is the stand-in.
            yield from (PathFinder.find_spec(name, [folder]) for folder in sys.path)
        elif hasattr(finder, "find_spec"):
            yield finder.find_spec(name, None)


def _is_stand_in(origin: str) -> bool:
    return Path(origin).with_name("_stand_in.py").exists()


def _mentions(program: Path, word: str) -> bool:
    with program.open("rb") as file:
        return word.encode() in file.read(1 << 16)
