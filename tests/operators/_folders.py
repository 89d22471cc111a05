"""Finds the operators' cases by walking the tree."""

import functools
import importlib.util
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def operator_folders():
    roots = (ROOT, ROOT / "stack/npu_ops", ROOT / "experimental")
    found = [path for root in roots for path in root.glob("*/*/tests/cases.py")]
    return sorted(path.parents[1] for path in found)


@functools.cache
def cases_of(name):
    """The `tests/cases.py` of the folder with this name, as a module."""
    (folder,) = (folder for folder in operator_folders() if folder.name == name)
    spec = importlib.util.spec_from_file_location(f"cases_of_{name}", folder / "tests/cases.py")
    module = importlib.util.module_from_spec(spec)
    sys.modules[spec.name] = module  # torch.compile looks for a formula's module there.
    spec.loader.exec_module(module)
    return module


def all_operators():
    return [op for folder in operator_folders() for op in cases_of(folder.name).OPERATORS]
