"""What a patched model does differently on chips before the Ascend950."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor


def is_ascend950() -> bool:
    npu: Any = torch.npu  # type: ignore[attr-defined]
    return npu.get_device_name().startswith("Ascend950")


# As `torch.compiler.assume_constant_result`, without its import of dynamo.
vars(is_ascend950)["_dynamo_marked_constant"] = True


def swiglu(x: Tensor) -> Tensor:
    """`silu(a) * b` for the halves of each row. Only an Ascend950 has swiglu_group."""
    if is_ascend950():
        return torch.ops.cann_ops_nn.swiglu_group.default(x)
    return torch.ops.npu.npu_swiglu.default(x)
