"""`cann-ops-nn new`."""

from __future__ import annotations

import keyword
import os
import re
import tempfile
from pathlib import Path
from string import Template

from cann_toolkit._folders import EXPERIMENTAL, NOT_CATEGORIES, find_folders

from ._main import CommandError

_TEMPLATES = Path(__file__).parent / "_templates"
_OWN_FOLDERS = {"benchmarks", "docs", "examples"}
# What the generated files, `cann_ops_nn` or C++ already mean by these names.
_RESERVED = {
    "ops",
    "op_builder",
    "load_operator",
    "patch_model",
    "torch",
    "folder",
    "annotations",
    "pytest",
}


def run(folder: str, ascend_c: bool) -> None:
    *parents, name = parts = folder.rstrip("/").split("/")
    experimental = len(parents) == 2 and parents[0] == EXPERIMENTAL
    if len(parents) != 1 and not experimental:
        raise CommandError(f"{folder!r} must have the form [experimental/]CATEGORY/OPERATOR")
    _check_names(parents[-1], name)
    clone = _enclosing_clone()
    root = clone or Path.cwd()
    target = root.joinpath(*parts)
    if target.exists():
        raise CommandError(f"{target} already exists")
    for other in find_folders(root) if clone else []:
        if name in (other.name, *other.operators()):
            raise CommandError(f"{other.path} already defines {name}")
    _write(target, name, "ascend_c" if ascend_c else "cpu")
    print(f"Wrote {target}")
    if ascend_c:  # Its test loads the folder as it is, so nothing need be built first.
        print(f"  python -m pytest {os.path.relpath(target)}")
        return
    if clone is None:
        print("It is built with the project: move it to the same place in a clone. Then, there:")
    if experimental:
        print(f"  bash build.sh --torch_extension --experimental --ops={name}")
        print("  pip install dist/cann_ops_nn_custom-*.whl")
    else:
        print("  bash build.sh")
    print(f"  python -m pytest {'/'.join(parts)}")


def _check_names(category: str, name: str) -> None:
    for word in (category, name):
        if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", word) or keyword.iskeyword(word):
            raise CommandError(f"{word!r} must be a lower_case name, and not a Python keyword")
    if category in NOT_CATEGORIES | _OWN_FOLDERS or category.startswith("cann_"):
        raise CommandError(f"{category!r} is one of the project's own folders, not a category")
    if name in _RESERVED or name.startswith("npu_"):
        raise CommandError(f"the name {name!r} is reserved")


def _enclosing_clone() -> Path | None:
    here = Path.cwd()
    clones = (path for path in (here, *here.parents) if (path / "tools/_packaging").is_dir())
    return next(clones, None)


def _write(target: Path, name: str, kind: str) -> None:
    camel = "".join(word.capitalize() for word in name.split("_"))
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=target.parent) as scratch:
        for root in (_TEMPLATES / "shared", _TEMPLATES / kind):
            for template in root.rglob("*.in"):
                relative = str(template.relative_to(root).with_suffix("")).replace("NAME", name)
                path = Path(scratch, name, relative)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(Template(template.read_text()).substitute(name=name, Name=camel))
        Path(scratch, name).rename(target)
