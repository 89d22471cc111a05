"""For the Meta kernels of the RMSNorm operators; cann_ops_nn/rms_norm.h is the wrappers' form."""

import torch
from torch import Tensor


def empty_rstd(x: Tensor, name: str, gamma: Tensor) -> Tensor:
    rows = x.shape[: x.dim() - gamma.dim()]
    return x.new_empty((*rows, *[1] * gamma.dim()), dtype=torch.float32)
