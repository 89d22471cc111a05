from __future__ import annotations

import torch
from torch import Tensor

from cann_ops_nn.op_builder.onnx import halves, refuse_unless


def npu_rotary_mul(
    input: Tensor, r1: Tensor, r2: Tensor, rotary_mode: str, rotate: Tensor | None
) -> Tensor:
    is_known = rotary_mode in ("half", "interleave", "quarter", "interleave-half")
    refuse_unless(is_known, "npu_rotary_mul", f"the mode {rotary_mode!r}")
    x, cos, sin = (tensor.to(input.dtype).float() for tensor in (input, r1, r2))
    if rotate is not None:
        turned = x @ rotate.to(input.dtype).float()
    elif rotary_mode == "half":
        turned = _turned_halves(x)
    elif rotary_mode == "quarter":
        turned = torch.cat([_turned_halves(half) for half in halves(x)], -1)
    elif rotary_mode == "interleave-half":
        x = torch.cat([x[..., 0::2], x[..., 1::2]], -1)
        turned = _turned_halves(x)
    else:
        turned = torch.stack([-x[..., 1::2], x[..., 0::2]], -1).flatten(-2)
    return (x * cos + turned * sin).to(input.dtype)


def _turned_halves(x: Tensor) -> Tensor:
    first, second = halves(x)
    return torch.cat([-second, first], -1)
