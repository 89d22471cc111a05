from __future__ import annotations

import torch
from torch import Tensor

from cann_ops_nn.op_builder import Folder
from cann_ops_nn.op_builder.rms_norm import empty_rstd

folder = Folder(__name__)


@folder.operator(
    "npu_rms_norm(Tensor input, Tensor gamma, float epsilon=1e-06) -> (Tensor, Tensor)"
)
def npu_rms_norm(input: Tensor, gamma: Tensor, epsilon: float = 1e-6) -> tuple[Tensor, Tensor]:
    """`input * rstd * gamma`, and `rstd = rsqrt(mean(input**2) + epsilon)` over gamma's shape."""
    return input.new_empty(input.shape), empty_rstd(input, "input", gamma)


@folder.operator(
    "npu_rms_norm_backward(Tensor dy, Tensor input, Tensor gamma, Tensor rstd) -> (Tensor, Tensor)"
)
def npu_rms_norm_backward(
    dy: Tensor, input: Tensor, gamma: Tensor, rstd: Tensor
) -> tuple[Tensor, Tensor]:
    """The gradients of `npu_rms_norm` for `input` and, in float32, for `gamma`."""
    return input.new_empty(input.shape), input.new_empty(gamma.shape, dtype=torch.float32)


@folder.operator(
    "npu_gemma_rms_norm(Tensor self, Tensor gamma, float epsilon=1e-06) -> (Tensor, Tensor)"
)
def npu_gemma_rms_norm(self: Tensor, gamma: Tensor, epsilon: float = 1e-6) -> tuple[Tensor, Tensor]:
    """`npu_rms_norm` with `1 + gamma`."""
    return self.new_empty(self.shape), empty_rstd(self, "self", gamma)


@folder.backward("npu_rms_norm", results=("y", "rstd"))
def _backward(dy: Tensor, *, input: Tensor, gamma: Tensor, rstd: Tensor) -> dict[str, Tensor]:
    dx, dgamma = torch.ops.npu.npu_rms_norm_backward.default(dy, input, gamma, rstd)
    return {"input": dx, "gamma": dgamma}
