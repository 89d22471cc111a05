from __future__ import annotations

import torch
from torch import Tensor

from cann_ops_nn.op_builder import Folder

folder = Folder(__name__)

_ROW_BYTES = 320


@folder.operator("turbo_quant_compress_latent(Tensor latent, Tensor centroids) -> Tensor")
def turbo_quant_compress_latent(latent: Tensor, centroids: Tensor) -> Tensor:
    """Each row of 512 floats as 4-bit indices into 16 `centroids`, and its length in float16."""
    return latent.new_empty((latent.shape[0], _ROW_BYTES), dtype=torch.uint8)
