"""`npu_fusion_attention` from torch's operators, for as long as no operator folder defines it."""

from __future__ import annotations

from typing import Any

import torch


def npu_fusion_attention(
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    head_num: int,
    input_layout: str,
    *,
    atten_mask: torch.Tensor | None = None,
    scale: float = 1.0,
) -> tuple[Any, ...]:
    if input_layout not in ("BNSD", "BSND"):
        raise NotImplementedError(f"npu_fusion_attention: input_layout {input_layout!r}")
    heads = input_layout.index("N")
    q, k, v = (tensor.transpose(1, heads).float() for tensor in (query, key, value))
    k, v = (tensor.repeat_interleave(head_num // tensor.shape[1], 1) for tensor in (k, v))
    scores = q @ k.mT * scale
    if atten_mask is not None:
        scores = scores.masked_fill(atten_mask.bool(), -torch.inf)
    top = scores.amax(-1, keepdim=True)
    total = (scores - top).exp().sum(-1, keepdim=True)
    result = (scores.softmax(-1) @ v).transpose(1, heads).to(query.dtype)
    return result, top.repeat(1, 1, 1, 8), total.repeat(1, 1, 1, 8), query.new_empty(0), 0, 0, 0
