from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from cann_ops_nn.op_builder.onnx import refuse_unless

_NAME = "npu_fusion_attention"
_COPIES = 8  # Of each row's maximum and sum.
_LEAST = torch.finfo(torch.float32).min


def npu_fusion_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    head_num: int,
    input_layout: str,
    actual_seq_qlen: Sequence[int],
    actual_seq_kvlen: Sequence[int],
    **options: Any,
) -> tuple[Any, ...]:
    refuse_unless(options["keep_prob"] == 1, _NAME, "dropout (keep_prob below 1)")
    refuse_unless(options["sparse_mode"] <= 4, _NAME, f"sparse_mode {options['sparse_mode']}")
    for name in "padding_mask", "prefix", "sink":
        refuse_unless(options[name] is None, _NAME, name)
    attend: Any = functools.partial(_attend, **options)
    input_layout = input_layout.upper()
    if input_layout == "TND":
        ends = actual_seq_qlen, actual_seq_kvlen, actual_seq_kvlen
        sequences = zip(*map(_sequences, (query, key, value), ends))
        outs, *rows = zip(*(attend(q, k, v) for q, k, v in sequences if int(q.shape[2])))
        out = _by_token(outs)
        statistics = list(map(_by_token if options["softmax_layout"] else _by_head, rows))
    else:
        order = input_layout.replace("H", "ND")
        tensors = [query, key, value]
        if "H" in input_layout:
            key_heads = head_num * int(key.shape[-1]) // int(query.shape[-1])
            tensors = list(map(_split_heads, tensors, (head_num, key_heads, key_heads)))
        out, *statistics = attend(*(t.permute(list(map(order.index, "BNSD"))) for t in tensors))
        out = out.permute(list(map("BNSD".index, order))).contiguous()
        out = out.flatten(-2) if "H" in input_layout else out
    empty = query.new_zeros([0])
    return out.to(query.dtype), *statistics, empty, options["seed"], options["offset"], 0


def _split_heads(x: Tensor, heads: int) -> Tensor:
    return x.reshape([*x.shape[:-1], heads, x.shape[-1] // heads])


def _sequences(x: Tensor, ends: Sequence[int]) -> list[Tensor]:
    return [x[start:end].transpose(0, 1)[None] for start, end in zip([0, *ends], ends)]


def _by_token(parts: Sequence[Tensor]) -> Tensor:
    return torch.cat([part[0].transpose(0, 1) for part in parts]).contiguous()


def _by_head(parts: Sequence[Tensor]) -> Tensor:
    return torch.cat([part.flatten() for part in parts]).reshape(-1, parts[0].shape[1], _COPIES)


def _attend(
    q: Tensor, k: Tensor, v: Tensor, pse: Tensor | None, scale: float, **options: Any
) -> tuple[Tensor, Tensor, Tensor]:
    """All are [B, N, S, D]. The exporters drop the statistics if nothing reads them."""
    q, k, v = q.float(), k.float(), v.float()
    if (group := int(q.shape[1]) // int(k.shape[1])) > 1:
        k, v = (x[:, :, None].expand(-1, -1, group, -1, -1).flatten(1, 2) for x in (k, v))
    scores = q @ k.transpose(2, 3)
    scores = (scores if pse is None else scores + pse.float()) * scale
    hidden = _hidden(q, k, **options)
    if hidden is not None:  # Added, in which form atc fuses it.
        scores = scores + hidden.float() * _LEAST
    out, most = scores.softmax(-1) @ v, scores.amax(-1, keepdim=True)
    total = (scores - most).exp().sum(-1, keepdim=True)
    if hidden is not None and options["sparse_mode"] != 2:  # A query that sees no key gives zeros.
        is_blind = hidden.float().amin(-1, keepdim=True) > 0
        out, total = out.masked_fill(is_blind, 0), total.masked_fill(is_blind, 0)
    return out, most.repeat(1, 1, 1, _COPIES), total.repeat(1, 1, 1, _COPIES)


def _hidden(
    q: Tensor,
    k: Tensor,
    atten_mask: Tensor | None,
    sparse_mode: int,
    pre_tockens: int,
    next_tockens: int,
    **_: Any,
) -> Tensor | None:
    queries, keys = q.shape[2], k.shape[2]
    if atten_mask is None:
        return None
    if sparse_mode < 2:
        return atten_mask[..., :queries, :keys].bool()
    rows, columns = (torch.arange(size, device=q.device) for size in (queries, keys))
    ahead = columns - rows[:, None]
    if sparse_mode > 2:
        ahead = ahead - (keys - queries)
    return (ahead < -pre_tockens) | (ahead > next_tockens) if sparse_mode == 4 else ahead > 0
