"""Lets any npu tensor be printed. torch_npu does that on the CPU, where no limit applies."""

from __future__ import annotations

from typing import Any

from torch import _tensor_str

from cann_toolkit._patching import patch

from .. import _backend


def install() -> None:
    widen: Any = _tensor_str.tensor_totype
    patch(
        "torch._tensor_str",
        "tensor_totype",
        lambda tensor: widen(tensor.cpu() if tensor.device.type == "npu" else tensor),
        "printing needs float64, which a cast on npu does not give",
    )
    patch(
        "torch._tensor_str",
        "_tensor_str",
        _backend.waiving_refusals()(_tensor_str._tensor_str),
        "printing calls operators that a card refuses for some dtypes and ranks",
    )
