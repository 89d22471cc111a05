from __future__ import annotations

import torch
from torch import Tensor

from cann_ops_nn.op_builder import AclDtype, Folder, acl_dtype, halved
from cann_ops_nn.op_builder.quantized import empty_codes, mx_scale_shape

folder = Folder(__name__)

_BLOCK, _MX, _STATIC, _DYNAMIC, _MX_V2 = 0, 1, 2, 3, 5


@folder.operator(
    "swiglu_group_quant(Tensor x, Tensor? weight=None, Tensor? group_index=None, Tensor? "
    "scale=None, *, int dst_type=291, int quant_mode=0, int block_size=0, bool "
    "round_scale=False, float clamp_limit=-1.0, float dst_type_max=15.0, bool "
    "output_origin=False, float alpha=1.0, float bias=0.0) -> (Tensor, Tensor, Tensor)"
)
def swiglu_group_quant(
    x: Tensor,
    weight: Tensor | None = None,
    group_index: Tensor | None = None,
    scale: Tensor | None = None,
    *,
    dst_type: int = 291,
    quant_mode: int = 0,
    block_size: int = 0,
    round_scale: bool = False,
    clamp_limit: float = -1.0,
    dst_type_max: float = 15.0,
    output_origin: bool = False,
    alpha: float = 1.0,
    bias: float = 0.0,
) -> tuple[Tensor, Tensor, Tensor]:
    """`swiglu_group`, then quantisation: `(y, y_scale, y_origin)`.

    `quant_mode` is 0 for FP8 blocks of 128, 1 or 5 for MX, and 2 or 3 for HiFloat8 with a static or
    a dynamic scale. Gradients flow only from `y_origin`, which needs `output_origin=True`.
    """
    shape = halved(x, "x")
    dtype = AclDtype.HIFLOAT8
    if quant_mode not in (_STATIC, _DYNAMIC):
        dtype = acl_dtype(dst_type, "dst_type")

    if quant_mode in (_MX, _MX_V2):
        y_scale = empty_codes(x, mx_scale_shape(shape, -1), AclDtype.FLOAT8_E8M0)
    elif quant_mode == _BLOCK:
        y_scale = x.new_empty([*shape[:-1], (shape[-1] + 127) // 128], dtype=torch.float32)
    else:
        groups = 1 if group_index is None else group_index.numel()
        y_scale = x.new_empty([groups if quant_mode == _DYNAMIC else 0], dtype=torch.float32)
    return empty_codes(x, shape, dtype), y_scale, x.new_empty(shape if output_origin else [0])


def _refuse_mode_5(arguments: dict[str, object]) -> str | None:
    if arguments["quant_mode"] != _MX_V2:
        return None
    return "quant_mode 5 has no backward pass, but x or weight requires grad"


@folder.backward("swiglu_group_quant", ("y", "y_scale", "y_origin"), refuse=_refuse_mode_5)
def _backward(
    _y: None,
    _y_scale: None,
    grad: Tensor,
    *,
    x: Tensor,
    weight: Tensor | None,
    group_index: Tensor | None,
    y_origin: Tensor,
    clamp_limit: float,
    output_origin: bool,
    needs_grad: frozenset[str],
) -> dict[str, Tensor | None]:
    if not output_origin:
        return {}
    if x.shape[-1] == 0:  # The backward operator refuses rows of no width.
        return {
            "x": torch.zeros_like(x),
            "weight": None if weight is None else torch.zeros_like(weight),
        }
    if "weight" in needs_grad and x.dtype == torch.float16:
        # y_origin lacks the weight, so it may have overflowed although y is finite.
        grad, x = grad.float(), x.float()
        y_origin = torch.ops.cann_ops_nn.swiglu_group.default(x, clamp_limit=clamp_limit or -1.0)
    grad_x, grad_weight = torch.ops.cann_ops_nn.swiglu_group_quant_backward.default(
        grad,
        x,
        weight=weight,
        y_origin=None if weight is None else y_origin,
        group_index=group_index,
        clamp_limit=clamp_limit or -1.0,
    )
    return {"x": grad_x, "weight": None if weight is None else grad_weight}
