from __future__ import annotations

import torch
from torch import Tensor

from cann_ops_nn.op_builder import AclDtype, Folder
from cann_ops_nn.op_builder.quantized import (
    empty_codes,
    empty_scales,
    mx_scale_shape,
)

folder = Folder(__name__)


@folder.operator(
    "add_rms_norm_dynamic_quant(Tensor x1, Tensor x2, Tensor gamma, Tensor? beta=None, "
    'Tensor? x3=None, float epsilon=1e-6, int scale_alg=0, str round_mode="rint", int '
    "dst_type=40, bool output_rstd=False) -> (Tensor y, Tensor x, Tensor mxscale, Tensor "
    "rstd)"
)
def _operator(
    x1: Tensor,
    x2: Tensor,
    gamma: Tensor,
    beta: Tensor | None = None,
    x3: Tensor | None = None,
    epsilon: float = 1e-6,
    scale_alg: int = 0,
    round_mode: str = "rint",
    dst_type: int = 40,
    output_rstd: bool = False,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    y = empty_codes(x1, x1.shape, AclDtype(dst_type))
    mxscale = empty_scales(x1, mx_scale_shape(x1.shape, -1))
    rstd = x1.new_empty((*x1.shape[:-1], 1), dtype=torch.float32)
    return y, x1.new_empty(x1.shape), mxscale, rstd


def add_rms_norm_dynamic_quant(
    x1: Tensor,
    x2: Tensor,
    gamma: Tensor,
    beta: Tensor | None = None,
    x3: Tensor | None = None,
    epsilon: float = 1e-6,
    scale_alg: int = 0,
    round_mode: str = "rint",
    dst_type: int = 40,
    output_rstd: bool = False,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """RMSNorm of `x1 + x2 + x3`, as MX blocks along the rows: `(y, x, mxscale, rstd)`.

    `x` is the sum. `dst_type` is a bare `aclDataType`. Scalars must be plain Python values.
    """
    # The dispatcher would turn a torch.dtype into a number that means another type here.
    for name, value in ("scale_alg", scale_alg), ("dst_type", dst_type):
        _require_type(isinstance(value, int) and not isinstance(value, bool), name, value, "int")
    _require_type(type(epsilon) in (int, float), "epsilon", epsilon, "float")
    _require_type(type(round_mode) is str, "round_mode", round_mode, "str")
    _require_type(type(output_rstd) is bool, "output_rstd", output_rstd, "bool")
    return _operator(x1, x2, gamma, beta, x3, epsilon, scale_alg, round_mode, dst_type, output_rstd)


def _require_type(holds: bool, name: str, value: object, wanted: str) -> None:
    if not holds:
        found = f"{type(value).__module__}.{type(value).__name__}".removeprefix("builtins.")
        raise TypeError(
            f"add_rms_norm_dynamic_quant: {name} has type {found}, but must be a Python {wanted}"
        )
