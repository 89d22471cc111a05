"""`load_operator`: an Ascend C operator folder as a PyTorch operator."""

from __future__ import annotations

import os
import threading
from typing import Any

import torch

from cann_ascendc._operators.folder import Folder
from cann_toolkit._jit._key import digest

from .. import _platform
from ._kernels import Kernels
from ._schema import schemas

_lock = threading.Lock()
_defined: dict[str, tuple[torch.library.Library, Kernels]] = {}  # By namespace.


def load_operator(folder: str | os.PathLike[str], *, debug: bool = False) -> Any:
    """The operator of a folder with `op_host/` and `op_kernel/`, as an entry of `torch.ops`.

    It takes the OpDef's inputs in order and its attributes by keyword, and returns its outputs.
    The host code is compiled now, and each kernel at its first use. Call this again after an edit.
    With `debug`, both are compiled for gdb.
    """
    if not _platform.is_software():
        raise RuntimeError(
            "load_operator runs kernels on the software NPU, but a real torch_npu is installed: "
            "build the operator with CANN"
        )
    kernels = Kernels(Folder.at(folder), debug)
    name = kernels.definition.snake_name
    # torch.compile keeps what it has learnt of an operator by its name, also on disk. So other host
    # code, which may give other shapes, gets another namespace.
    namespace = f"ascend_c_{digest(os.fsencode(kernels.host_library))}"
    with _lock:
        if namespace in _defined:
            _defined[namespace][1].reload()
        else:
            _defined[namespace] = _define(namespace, kernels), kernels
    return getattr(getattr(torch.ops, namespace), name)


def _define(namespace: str, kernels: Kernels) -> torch.library.Library:
    library = torch.library.Library(namespace, "FRAGMENT")
    implementations = {
        "": (kernels.run, kernels.meta),
        ".out": (kernels.run_into, lambda *_, **__: None),
    }
    for overload, schema in schemas(kernels.definition).items():
        run, meta = implementations[overload]
        name = library.define(schema) + overload
        # Under this key it also gets tensors that are off the NPU, and can say so.
        library.impl(name, run, "CompositeExplicitAutograd")
        library.impl(name, meta, "Meta")
    return library
