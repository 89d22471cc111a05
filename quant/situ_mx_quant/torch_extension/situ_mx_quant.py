from __future__ import annotations

from torch import Tensor

from cann_ops_nn.op_builder import AclDtype, Folder, halved
from cann_ops_nn.op_builder.quantized import empty_codes, mx_scale_shape

folder = Folder(__name__)


@folder.operator(
    "situ_mx_quant(Tensor x, float beta=1.0, float linear_beta=0.0, bool activate_left=False, "
    "int dst_type=36, str round_mode='rint') -> (Tensor y, Tensor y_scale)"
)
def situ_mx_quant(
    x: Tensor,
    beta: float = 1.0,
    linear_beta: float = 0.0,
    activate_left: bool = False,
    dst_type: int = 36,
    round_mode: str = "rint",
) -> tuple[Tensor, Tensor]:
    """The SiTU gate over the halves of the last dimension, then MX quantisation to FP8.

    `dst_type` is a bare aclDataType: 36 for E4M3FN, 35 for E5M2.
    """
    shape = halved(x, "x")
    y_scale = empty_codes(x, mx_scale_shape(shape, -1), AclDtype.FLOAT8_E8M0)
    return empty_codes(x, shape, AclDtype(dst_type)), y_scale
