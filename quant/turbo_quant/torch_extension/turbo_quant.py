from __future__ import annotations

import torch
from torch import Tensor

from cann_ops_nn.op_builder import Folder

folder = Folder(__name__)

_CODE_BYTES = 256


@folder.operator("turbo_quant(Tensor latent, Tensor centroids) -> (Tensor y, Tensor scale)")
def turbo_quant(latent: Tensor, centroids: Tensor) -> tuple[Tensor, Tensor]:
    """Each row of 512 floats as 4-bit indices into 16 `centroids`, and its length: `(y, scale)`."""
    rows = latent.shape[0]
    y = latent.new_empty((rows, _CODE_BYTES), dtype=torch.uint8)
    return y, latent.new_empty(rows, dtype=torch.float16)
