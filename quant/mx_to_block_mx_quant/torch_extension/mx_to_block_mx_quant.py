from __future__ import annotations

from torch import Tensor

from cann_ops_nn.op_builder import Folder, acl_dtype
from cann_ops_nn.op_builder.quantized import empty_codes, empty_scale_bytes, mx_scale_shape

folder = Folder(__name__)


@folder.operator(
    "mx_to_block_mx_quant(Tensor x, Tensor mxscale, *, int dst_type=292, int x_type=296) -> "
    "(Tensor, Tensor, Tensor)"
)
def mx_to_block_mx_quant(
    x: Tensor, mxscale: Tensor, *, dst_type: int = 292, x_type: int = 296
) -> tuple[Tensor, Tensor, Tensor]:
    """From packed MX FP4 to FP8 with one scale for each 32 x 32 tile: `(y, scale1, scale2)`.

    The two scale tensors hold the same scales, in the layouts for rows and for columns.
    """
    dtype = acl_dtype(dst_type, "dst_type")
    shape = [*x.shape[:-1], 2 * x.shape[-1]]
    scale1, scale2 = (empty_scale_bytes(x, mx_scale_shape(shape, dim)) for dim in (-1, -2))
    return empty_codes(x, shape, dtype), scale1, scale2
