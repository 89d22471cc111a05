"""Lays out `include/` and `lib/` beside our `torch_npu`, where other people's builders look."""

from __future__ import annotations

import shutil
from pathlib import Path

from cann_toolkit import _paths

from . import STACK, TOOLKIT, TREE

FOLDERS = ("include", "lib")
_WRAPPER_HEADERS = TREE / "cann_ops_nn/common"
# Each folder of headers, and where it goes under include/. Ours name ACL's headers by their short
# paths, which must work for a builder that gives the compiler only the top folder.
_HEADERS = [
    (STACK / "soft_npu/include", ""),
    (_WRAPPER_HEADERS / "cann_ops_nn", "cann_ops_nn"),
    (_WRAPPER_HEADERS / "standin", "third_party/op-plugin"),
    *(
        (TOOLKIT / "include" / name, f"{place}{name}")
        for name in ("acl", "aclnn")
        for place in ("", "third_party/acl/inc/")
    ),
]


def gather(home: Path) -> None:
    """Puts the headers beside the library, which CMake has installed in `home/torch_npu`."""
    include = home / "torch_npu/include"
    shutil.rmtree(include, ignore_errors=True)
    for source, place in _HEADERS:
        shutil.copytree(source, include / place, dirs_exist_ok=True)


def move_to(package: Path, home: Path) -> None:
    """For a wheel."""
    for name in FOLDERS:
        shutil.rmtree(package / name, ignore_errors=True)
        shutil.move(home / "torch_npu" / name, package / name)
    (home / "torch_npu").rmdir()


def link_in_clone() -> None:
    """A clone keeps what it builds in build/, so its package gets links."""
    for name in FOLDERS:
        link = _paths.torch_npu_package() / name
        if link.is_dir() and not link.is_symlink():  # A copy of a clone has followed the link.
            shutil.rmtree(link)
        if not link.is_symlink():
            link.symlink_to(Path("../../../build/home/torch_npu", name))
