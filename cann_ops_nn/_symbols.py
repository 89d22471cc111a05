"""Which library answers for an `aclnn` symbol, and where the matching headers are."""

from __future__ import annotations

import ctypes
import json
import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cann_toolkit import _paths

from . import _platform
from ._vendors import Vendor, installed_vendors

_CUSTOM_LIBRARY = "libcust_opapi.so"

# For each symbol of an operator that a vendor wheel has won, that vendor. Filled by discovery.
vendor_of_symbol: dict[str, Vendor] = {}


@dataclass(frozen=True)
class Found:
    library: Path
    addresses: list[int]


class _SymbolInfo(ctypes.Structure):
    _fields_ = [(field, ctypes.c_void_p) for field in ("file", "base", "name", "address")]


def find(*names: str) -> Found:
    """The first library that itself defines all the names. Raises `LookupError`."""
    tried = []
    vendor = vendor_of_symbol.get(names[-1].removesuffix("GetWorkspaceSize"))
    for path in dict.fromkeys(_libraries(vendor)):
        if not path.exists() and not (vendor and path == vendor.library):
            tried.append(f"{path}: no such file")
            continue
        try:
            library = _open(path)
        except OSError as error:
            if vendor and path == vendor.library:
                raise LookupError(f"{vendor.package}'s kernels do not load: {error}") from None
            warnings.warn(f"cann_ops_nn skips {path}, which does not load: {error}", stacklevel=1)
            tried.append(f"{path}: does not load: {error}")
            continue
        addresses = {name: _own_symbol(library, name) for name in names}
        missing = [name for name, address in addresses.items() if not address]
        if not missing:
            return Found(path, list(addresses.values()))
        if len(missing) < len(names):
            warnings.warn(f"cann_ops_nn skips {path}, which lacks {missing[0]}", stacklevel=1)
        tried.append(f"{path}: lacks {' and '.join(missing)}")
    tried += _refusals(names[-1])
    raise LookupError(
        f"no library has {names[-1]}. Searched ASCEND_CUSTOM_OPP_PATH, LD_LIBRARY_PATH, vendor "
        "wheels and the toolkit:\n  " + "\n  ".join(tried)
    )


def vendor_include_dirs(vendor: Vendor | None) -> list[Path]:
    """The headers beside the libraries that outrank the toolkit's."""
    libraries = [*_environment_libraries(), *([vendor.library] if vendor else [])]
    return _headers_beside(libraries)


def installed_include_dirs() -> list[Path]:
    return _headers_beside(_installed_libraries())


def _headers_beside(libraries: list[Path]) -> list[Path]:
    roots = [path.parents[1] / "include" for path in libraries if path.parent.name == "lib"]
    return [folder for root in roots for folder in (root, root / "aclnnop") if folder.is_dir()]


def _libraries(vendor: Vendor | None) -> Iterator[Path]:
    yield from _environment_libraries()
    if vendor and _platform.is_software():
        yield vendor.library
    names = ["opapi_nn", "opapi_math"] + ([] if _platform.is_software() else ["opapi"])
    yield from (_platform.toolkit_home() / "lib64" / f"lib{name}.so" for name in names)
    yield from _installed_libraries()


def _environment_libraries() -> list[Path]:
    custom = [root / "op_api/lib" / _CUSTOM_LIBRARY for root in _entries("ASCEND_CUSTOM_OPP_PATH")]
    on_loader_path = [folder / _CUSTOM_LIBRARY for folder in _entries("LD_LIBRARY_PATH")]
    return [*custom, *filter(os.path.exists, on_loader_path)]


def _installed_libraries() -> list[Path]:
    """Those in `opp/vendors`. They add operators, but override none until on one of the paths."""
    homes = [*_entries("ASCEND_HOME_PATH"), _platform.toolkit_home()]
    roots = [*_entries("ASCEND_OPP_PATH"), *(home / "opp" for home in homes)]
    pattern = f"vendors/*/op_api/lib/{_CUSTOM_LIBRARY}"
    return [path for root in dict.fromkeys(roots) for path in sorted(root.glob(pattern))]


def _entries(variable: str) -> list[Path]:
    entries = os.environ.get(variable, "").split(":")
    return [Path(os.path.abspath(entry)) for entry in entries if entry]


def _open(path: Path) -> ctypes.CDLL:
    if not _platform.is_software():
        return ctypes.CDLL(str(path))
    # Kernel libraries link these by name.
    linked = ("soft_npu_core", "ascendcl", "nnopbase", "soft_npu_op_host")
    core, *_ = (ctypes.CDLL(str(_paths.library(name))) for name in linked)
    library = ctypes.CDLL(str(path))
    if _own_symbol(library, "softNpuKernelAbiVersion"):
        built_for, ours = library.softNpuKernelAbiVersion(), core.softNpuAbiVersion()
        if built_for != ours:
            raise OSError(
                f"{path} was built for version {built_for} of the toolkit's interface, "
                f"but this is version {ours}: rebuild it"
            )
    if hasattr(library, "softNpuPlanPackagedOperator"):  # It has Ascend C, which Python compiles.
        from cann_ascendc._operators import loading

        loading.library()
    return library


def _refusals(symbol: str) -> Iterator[str]:
    """What each package's build said when it left that Ascend C operator out."""
    for home in (_paths.home(), *(vendor.library.parents[1] for vendor in installed_vendors())):
        record = home / _paths.ASCEND_C / _paths.REFUSED
        if record.is_file() and (reason := json.loads(record.read_bytes()).get(symbol)):
            yield f"{home}: {reason}"


def _own_symbol(library: ctypes.CDLL, name: str) -> int:
    """The address, or 0. `dlsym` alone would also answer from the library's dependencies."""
    if not hasattr(library, name):
        return 0
    address, info = ctypes.cast(library[name], ctypes.c_void_p), _SymbolInfo()
    ctypes.CDLL("libdl.so.2").dladdr(address, ctypes.byref(info))
    defined_in = os.fsdecode(ctypes.string_at(info.file))
    same = os.path.realpath(defined_in) == os.path.realpath(library._name)
    return (address.value or 0) if same else 0
