"""`torch.npu`, which is also `torch_npu.npu`."""

import importlib as _importlib
import typing as _typing

from .. import _submit
from .._missing import missing_attribute as _missing_attribute
from . import (
    _backends,
    _mstx,
    _op_impl,
    _options,
    _tensor_types,
    amp,
    graph_tasks,
    graphed_callables,
    graphs,
    memory,
    random,
    streams,
    utils,
)
from ._backends import *  # noqa: F403
from ._mstx import *  # noqa: F403
from ._op_impl import *  # noqa: F403
from ._options import *  # noqa: F403
from ._tensor_types import *  # noqa: F403
from .amp import *  # noqa: F403
from .graph_tasks import *  # noqa: F403
from .graphed_callables import *  # noqa: F403
from .graphs import *  # noqa: F403
from .memory import *  # noqa: F403
from .random import *  # noqa: F403
from .streams import *  # noqa: F403
from .utils import *  # noqa: F403

_PARTS = (_op_impl, _options, _tensor_types, amp, memory, random, streams, utils)
_MORE_PARTS = (_backends, _mstx, graph_tasks, graphed_callables, graphs)
__all__ = [name for part in (*_PARTS, *_MORE_PARTS) for name in part.__all__]

# Activation checkpointing saves a device's random state only if this is true.
_initialized = True

# torch looks for these by name.
_lazy_init = utils.init
_lazy_call = utils._lazy_call
_is_in_bad_fork = utils._is_in_bad_fork
_utils = utils
_launch_kernel = _submit.launch_kernel  # Inductor's generated code calls it.
_FOR_INDUCTOR = ("Scheduling", "PythonWrapperCodegen", "CppWrapperCodegen", "WrapperFxCodegen")


def __getattr__(name: str) -> _typing.Any:
    if name in _FOR_INDUCTOR:
        return getattr(_importlib.import_module("soft_npu._torch.inductor"), name)
    return _missing_attribute("torch.npu")(name)
