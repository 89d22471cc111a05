"""Compiles C++ at first use and caches the result. Only `against_torch` imports torch."""

from ._build import ensure_all_built, ensure_built, find_built
from ._errors import BuildError, CompileError
from ._load import load_dependencies, load_library, load_module
from ._root import cache_root
from ._spec import BuildSpec
from ._torch import against_torch

__all__ = [
    "BuildError",
    "BuildSpec",
    "CompileError",
    "against_torch",
    "cache_root",
    "ensure_all_built",
    "ensure_built",
    "find_built",
    "load_dependencies",
    "load_library",
    "load_module",
]
