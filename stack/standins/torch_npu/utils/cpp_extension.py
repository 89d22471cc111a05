"""Builds C++ extensions for the npu device with setuptools."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import setuptools
from torch.utils.cpp_extension import CppExtension

from cann_ops_nn import _bridge
from cann_toolkit import _paths

__all__ = ["PYTORCH_NPU_INSTALL_PATH", "NpuExtension"]

PYTORCH_NPU_INSTALL_PATH = str(_paths.torch_npu_package())


def NpuExtension(
    name: str, sources: Sequence[str], *args: Any, **kwargs: Any
) -> setuptools.Extension:
    """torch's `CppExtension`, with the headers and the library of torch_npu."""
    package = _paths.torch_npu_package()
    folders = [str(package / "lib"), str(_paths.home() / "lib64")]
    additions = {
        "include_dirs": [str(package / "include"), str(package / "include/third_party/acl/inc")],
        "library_dirs": folders,
        "runtime_library_dirs": folders,
        "libraries": ["torch_npu"],
        # The code behind EXEC_NPU_CMD_EXT. `import torch_npu` loads it, for those that need it.
        "extra_link_args": ["-Wl,--push-state,--as-needed", str(_bridge.path()), "-Wl,--pop-state"],
    }
    for key, values in additions.items():
        kwargs[key] = [*(kwargs.get(key) or ()), *values]
    extension: setuptools.Extension = CppExtension(name, sources, *args, **kwargs)
    return extension
