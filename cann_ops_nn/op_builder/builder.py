"""`OpBuilder`: defines an operator, and compiles its C++ wrapper at the first call."""

from __future__ import annotations

import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from cann_toolkit import _jit
from cann_toolkit._folders import NAMESPACES

from .. import _bridge, _first_call, _platform, _registry, _symbols, _wrappers
from .._vendors import Vendor

_loading = threading.RLock()


def get_as_library() -> torch.library.Library:
    """The library of the `cann_ops_nn` namespace, for Meta, PrivateUse1 and autograd kernels."""
    return _registry.library(_registry.NAMESPACE)


def _as_list(schemas: str | Sequence[str]) -> Sequence[str]:
    return [schemas] if isinstance(schemas, str) else schemas


class OpBuilder(ABC):
    """An operator's schema, Meta kernel and C++ sources."""

    _uses_python = True

    def __init__(self, name: str) -> None:
        if not (isinstance(name, str) and name.isidentifier() and name.isascii()):
            raise ValueError(f"OpBuilder: name is {name!r}, but must be an ASCII identifier")
        self.name = name
        self._module_name = type(self).__module__
        self._initialized = False
        self._loaded: Any = None

    @abstractmethod
    def sources(self) -> Sequence[str]:
        """The paths of the wrapper's C++ files."""

    @abstractmethod
    def schema(self) -> str | Sequence[str]:
        """The operator's schema, or several."""

    @abstractmethod
    def register_meta(self) -> None:
        """Register the Meta kernel with `get_as_library()`."""

    def resolve_source(self, file: str) -> str:
        """The path of this operator folder's `csrc/<file>`."""
        candidates = [folder / file for folder in self._source_dirs()]
        return str(next(filter(Path.exists, candidates), candidates[0]))

    def get_absolute_paths(self, paths: Sequence[str]) -> list[str]:
        """Each path, found as those of `sources` are."""
        return [str(self._locate(path)) for path in paths]

    def get_cann_path(self) -> str:
        """The toolkit's folder, which has `include/` and `lib64/`."""
        return str(_platform.toolkit_home())

    @property
    def cann_path(self) -> str:
        return self.get_cann_path()

    @property
    def torch_npu_path(self) -> str:
        """The folder of the `torch_npu` package."""
        return str(_platform.torch_npu_root())

    def register_schema(self, op_schema: str | Sequence[str]) -> None:
        """Define more operators that this wrapper serves, unless a vendor overrides them."""
        for schema in _as_list(op_schema):
            self._define(schema)

    def include_paths(self) -> list[str]:
        """Header folders, in the order in which the operator libraries are searched."""
        folders = [*_symbols.vendor_include_dirs(self._vendor()), *_platform.include_dirs()]
        return [str(folder) for folder in (*folders, *_symbols.installed_include_dirs())]

    def cxx_args(self) -> list[str]:
        """Compiler flags. They follow those that torch needs."""
        return ["-O2"]

    def extra_ldflags(self) -> list[str]:
        """Linker flags."""
        return [str(_bridge.path()), *_platform.link_flags()]

    def load(self, verbose: bool = True) -> Any:
        """The wrapper's functions, compiled if no earlier process has done so."""
        if self._loaded is None:
            with _loading:
                if self._loaded is None:
                    self._ensure_initialized()
                    self._loaded = _wrappers.load(self._spec(), self._operators(), verbose)
        return self._loaded

    def _ensure_initialized(self) -> None:
        """Define the schema and Meta kernel, once, unless a vendor overrides the operator."""
        if self._initialized:
            return
        # Not short-circuited: every schema must be defined.
        if not self._operators() and sum(map(self._define, _as_list(self.schema()))):
            self.register_meta()
        self._initialized = True

    def _define(self, schema: str, namespace: str = _registry.NAMESPACE) -> bool:
        name, overload = _registry.operator_name(schema), _registry.overload_name(schema)
        if _registry.is_overridden(name):
            return False
        _registry.library(namespace).define(schema)
        operator = _registry.operators[name]
        operator.builder = self
        _first_call.register_stub(operator, overload, self.load)
        return True

    def _operators(self) -> list[_registry.Operator]:
        """Those that this builder defined, or an earlier one of the same class and name."""
        return [
            operator
            for operator in _registry.operators.values()
            if (builder := operator.builder)
            and (type(builder), builder.name) == (type(self), self.name)
            and builder._module_name == self._module_name
        ]

    def _vendor(self) -> Vendor | None:
        return _registry.vendors.get(self._module_name.partition(".")[0])

    def _spec(self) -> _jit.BuildSpec:
        bridge, vendor = str(_bridge.path()), self._vendor()
        flags = [str(flag) for flag in self.extra_ldflags()]
        spec = _jit.BuildSpec(
            self.name,
            sources=tuple(map(self._locate, self.sources())),
            include_dirs=tuple(map(Path, self.include_paths())),
            cxx_flags=tuple(self.cxx_args()),
            ld_flags=tuple(flags if bridge in flags else [bridge, *flags]),
            title=f"the wrapper of {self.name}" + (f" in {vendor.package}" if vendor else ""),
        )
        return _platform.against_platform(spec, self._uses_python)

    def _locate(self, source: str) -> Path:
        """A source may also be given relative to the package, as `csrc/[<category>/]<file>`."""
        path = Path(source)
        if path.is_absolute():
            return path
        inside = path.parts[1:] if path.parts[0] == "csrc" else path.parts
        # What follows `csrc/` may be a subfolder of the operator's, or else its category.
        names = [inside, inside[1:]] if path.parts[0] == "csrc" and inside[1:] else [inside]
        candidates = [Path(self.resolve_source(str(Path(*name)))) for name in names]
        candidates += [self._folder() / path, path]
        return next(filter(Path.exists, candidates), candidates[0]).absolute()

    def _folder(self) -> Path:
        file = getattr(sys.modules.get(self._module_name), "__file__", None)
        return Path(file).absolute().parent if file else Path.cwd()

    def _source_dirs(self) -> list[Path]:
        """A source tree has `csrc/` in the folder; a wheel has one beside `ops/`."""
        folder = self._folder()
        dirs = [folder / "csrc"]
        if folder.parent.parent.name in NAMESPACES:
            category = folder.parents[2] / "csrc" / folder.parent.name
            dirs += [category / folder.name, category]
        return [*dirs, folder]
