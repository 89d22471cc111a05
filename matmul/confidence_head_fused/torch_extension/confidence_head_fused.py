from __future__ import annotations

import torch
from torch import Tensor

from cann_ops_nn.op_builder import Folder

folder = Folder(__name__)


@folder.operator(
    "confidence_head_fused(Tensor hidden, Tensor weight, *, Tensor? markov_emb=None, "
    "Tensor? temperature=None, Tensor? bias=None, Scalar? clamp_low=None, "
    "Scalar? clamp_high=None) -> Tensor"
)
def confidence_head_fused(
    hidden: Tensor,
    weight: Tensor,
    *,
    markov_emb: Tensor | None = None,
    temperature: Tensor | None = None,
    bias: Tensor | None = None,
    clamp_low: float | None = None,
    clamp_high: float | None = None,
) -> Tensor:
    """`sigmoid((cat([hidden, markov_emb], -1) @ weight + bias) / temperature)`, in float32."""
    return hidden.new_empty(hidden.shape[:-1], dtype=torch.float32)
