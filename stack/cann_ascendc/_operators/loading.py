"""Loads an operator's host code into this process, and builds its kernels as they are asked for."""

from __future__ import annotations

import ctypes
import functools
import os
import threading
from collections.abc import Callable
from ctypes import CFUNCTYPE, c_char_p, c_uint32, c_uint64, c_void_p
from pathlib import Path

from cann_toolkit import _acl, _jit, _paths

from . import errors
from .definition import Definition
from .entry import LAUNCH_SYMBOL
from .folder import Folder
from .host import host_spec
from .kernel import kernel_spec

_KernelBuilder = CFUNCTYPE(c_void_p, c_uint64, c_uint32)
_Finder = CFUNCTYPE(c_void_p, c_char_p)
# The __NPU_ARCH__ of each family of chips that Ascend C is for.
_ARCHS = {
    "Ascend950": 3510,
    "Ascend910B": 2201,
    "Ascend910_93": 2201,
    "Ascend310P": 2002,
    "Ascend310B": 3002,
    "Ascend910": 1001,
}
# C++ holds their callbacks, and a captured graph their kernels, so none is ever dropped.
_all_operators: list[Operator] = []
_thread = threading.local()


class Operator:
    """One folder on one family of chips."""

    def __init__(self, folder: Folder, family: str, debug: bool = False) -> None:
        self._folder, self._family, self._debug = folder, family, debug
        self.host_library = errors.build_host(self._host_spec())
        self._builder = _KernelBuilder(_for_c(self._load_kernel))
        names = map(os.fsencode, (str(self.host_library), folder.name, family))
        self.handle: int = library().softNpuLoadOperator(*names, self._builder)
        if not self.handle:
            raise RuntimeError(_acl.recent_error())
        self.definition = Definition.parse(
            library().softNpuDescribeOperator(self.handle), folder.name
        )
        require_supported(self.definition)
        _all_operators.append(self)

    def kernel_spec(self, key: int, column: int) -> _jit.BuildSpec:
        chip, arch = self._family.lower(), _ARCHS[self._family]
        return kernel_spec(self._folder, self.definition, chip, arch, key, column, self._debug)

    def _host_spec(self) -> _jit.BuildSpec:
        sources, home = self._folder.host_sources(_ARCHS[self._family]), _paths.home()
        return host_spec(self._folder, sources, [home / "include"], home / "lib64", self._debug)

    def _load_kernel(self, key: int, column: int) -> int | None:
        # The two sides share the layout of the tiling data, so they must be of one version.
        if _jit.find_built(self._host_spec()) != self.host_library:
            raise RuntimeError(f"the host code in {self._folder.path} has changed: load it again")
        spec = self.kernel_spec(key, column)
        built = errors.build_kernel(spec)
        _jit.load_dependencies(spec)
        return ctypes.cast(_jit.load_library(built)[LAUNCH_SYMBOL], c_void_p).value


def current_family() -> str:
    """Of the chip that SOFT_NPU_SOC names now."""
    chip = _acl.library().softNpuGetChip()
    if not chip:
        raise RuntimeError(_acl.recent_error())
    family = os.fsdecode(c_char_p.from_address(chip).value or b"")  # The struct's first member.
    if family not in _ARCHS:
        raise RuntimeError(f"SOFT_NPU_SOC names an {family}, for which there is no Ascend C")
    return family


def require_supported(definition: Definition) -> None:
    for port in definition.outputs:
        if port.kernel_decides_shape:
            raise errors.Unsupported(
                f"{definition.type}: OutputShapeDependOnCompute, which {port.name} has, is not "
                "supported on the software NPU"
            )
    for attribute in definition.attributes:
        if attribute.type == "int[][]":
            raise errors.Unsupported(
                f"{definition.type}: ListListInt, the type of {attribute.name}, is not supported "
                "on the software NPU"
            )


@functools.cache
def library() -> ctypes.CDLL:
    """libsoft_npu_op_host.so. Once it is loaded here, generated aclnn functions can be called."""
    loaded = _acl.with_signatures(ctypes.CDLL(str(_paths.library("soft_npu_op_host"))))
    loaded.softNpuSetOperatorFinder(_find_packaged)
    return loaded


def failure() -> BaseException:
    """What to raise after a failed call into the library: its message, or a Ctrl-C in a build."""
    return vars(_thread).pop("interruption", None) or RuntimeError(_acl.recent_error())


def _for_c(function: Callable[..., int | None]) -> Callable[..., int | None]:
    """No exception may cross into C++. It becomes a null result and the thread's error message."""

    def guarded(*arguments: object) -> int | None:
        try:
            return function(*arguments)
        except BaseException as error:
            _thread.interruption = None if isinstance(error, Exception) else error
            library().softNpuSetError((str(error) or repr(error)).encode(errors="replace"))
            return None

    return guarded


@functools.cache
def _packaged(path: bytes, family: str) -> Operator:
    return Operator(Folder.at(Path(os.fsdecode(path))), family)


_find_packaged = _Finder(_for_c(lambda path: _packaged(path, current_family()).handle))
