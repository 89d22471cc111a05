"""What wrappers are built against: the software NPU, or a real torch_npu and CANN."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from types import ModuleType

from cann_toolkit import _paths
from cann_toolkit._folders import NAMESPACES
from cann_toolkit._hand_over import find_real
from cann_toolkit._jit import BuildError, BuildSpec, against_torch

_COMMON = Path(__file__).parent / "common"
_DEFAULT_CANN = Path("/usr/local/Ascend/ascend-toolkit/latest")
_THIRD_PARTY_HEADERS = ("op-plugin", "acl/inc", "hccl/inc")


@functools.cache
def real_torch_npu() -> ModuleType | None:
    """Huawei's package, imported, if it is installed. Our stand-in for it does not count."""
    if "torch_npu" not in sys.modules and find_real("torch_npu") is None:
        return None
    import torch_npu

    return None if getattr(torch_npu, "_SOFTWARE", False) else torch_npu


def is_software() -> bool:
    return real_torch_npu() is None


def register_device(*build_beside: Callable[[], BuildSpec]) -> None:
    """A real torch_npu does so as it is imported. Without one, the software NPU is the device."""
    if not is_software():
        return
    import soft_npu

    # For a later `import torch_npu`, where Python has not read our `.pth` file.
    if str(_paths.standins()) not in sys.path:
        sys.path.append(str(_paths.standins()))
    soft_npu._register(*build_beside)


def stands_down(namespace: str) -> bool:
    """Whether a real torch_npu defines this namespace's operators, so that we must not."""
    return namespace == NAMESPACES["npu_ops"] and not is_software()


def toolkit_home() -> Path:
    if is_software():
        return _paths.home()
    home = Path(os.environ.get("ASCEND_HOME_PATH") or _DEFAULT_CANN)
    if not (home / "include").is_dir():
        raise BuildError(
            f"a real torch_npu is installed, but there is no CANN in {home}: "
            "source its set_env.sh, or set ASCEND_HOME_PATH"
        )
    return home


def include_dirs() -> list[Path]:
    headers = toolkit_home() / "include"
    if is_software():
        device = [_COMMON / "standin", _paths.device_headers()]
    else:
        root = torch_npu_root() / "include"
        device = [root, *(root / "third_party" / part for part in _THIRD_PARTY_HEADERS)]
    return [_COMMON, headers, headers / "aclnnop", *device]


def link_flags() -> list[str]:
    if is_software():
        folders = [_paths.library("ascendcl").parent, _paths.torch_npu_library().parent]
    else:
        folders = [toolkit_home() / "lib64", torch_npu_root() / "lib"]
    return [*(f"-L{folder}" for folder in folders), "-lascendcl", "-lnnopbase", "-ltorch_npu"]


def against_platform(spec: BuildSpec, python: bool) -> BuildSpec:
    """Add whatever the spec lacks of the platform's and torch's headers and libraries."""
    includes = dict.fromkeys((*spec.include_dirs, *include_dirs()))
    links = [flag for flag in link_flags() if flag not in spec.ld_flags]
    spec = replace(spec, include_dirs=tuple(includes), ld_flags=(*spec.ld_flags, *links))
    if real := real_torch_npu():
        spec = replace(spec, versions=(f"torch_npu {real.__version__}",))
    return against_torch(spec, python)


def torch_npu_root() -> Path:
    real = real_torch_npu()
    return _paths.torch_npu_package() if real is None else Path(real.__path__[0])


def when_imported(module: str, callback: Callable[[], object]) -> None:
    """Beside a real torch_npu nothing watches imports, so only an earlier one counts."""
    if is_software():
        from soft_npu import _import_hooks

        _import_hooks.when_imported(module, callback)
    elif module in sys.modules:
        callback()
