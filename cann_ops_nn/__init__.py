"""Fused PyTorch operators for Ascend NPUs.

`cann_ops_nn.<op>` is the operator's entry in `torch.ops.cann_ops_nn`, and `cann_ops_nn.ops.<op>`
its Python function.
"""

import importlib as _importlib
from typing import Any as _Any

from cann_toolkit._hand_over import hand_over_to_wheel as _hand_over_to_wheel
from cann_toolkit._version import __version__ as __version__


def __getattr__(name: str) -> _Any:
    if name == "patch_model":
        return _importlib.import_module("._patch", __name__).patch_model
    if name == "load_operator":
        return _importlib.import_module("._ascend_c", __name__).load_operator
    if name.startswith("_") or name in ("ops", "op_builder"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _importlib.import_module("._exports", __name__).torch_op(name)


def __dir__() -> list[str]:
    return sorted({*globals(), "load_operator", "patch_model"})


# Last, because operator folders are imported from here and may use the above.
if not _hand_over_to_wheel(__name__, __file__):
    from . import ops as ops
