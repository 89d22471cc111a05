from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from cann_ops_nn.op_builder import Folder

folder = Folder(__name__)


@folder.operator(
    "npu_sparse_flash_attention(Tensor query, Tensor key, Tensor value, Tensor sparse_indices, "
    "float scale_value, *, Tensor? block_table=None, Tensor? actual_seq_lengths_query=None, "
    "Tensor? actual_seq_lengths_kv=None, Tensor? query_rope=None, Tensor? key_rope=None, "
    "int sparse_block_size=1, str layout_query='BSND', str layout_kv='BSND', int sparse_mode=3, "
    "int pre_tokens=9223372036854775807, int next_tokens=9223372036854775807, "
    "int attention_mode=0, bool return_softmax_lse=False, Tensor? sinks=None) "
    "-> (Tensor, Tensor, Tensor)"
)
def npu_sparse_flash_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    sparse_indices: Tensor,
    scale_value: float,
    **options: Any,
) -> tuple[Tensor, Tensor, Tensor]:
    """Attention over the keys that `sparse_indices` lists, and each softmax's maximum and sum."""
    rows = (
        (*query.shape[:-3], 1, *query.shape[-3:-1]) if options.get("return_softmax_lse") else (0,)
    )
    row_max, row_sum = (query.new_empty(rows, dtype=torch.float32) for _ in range(2))
    return query.new_empty(query.shape), row_max, row_sum


@folder.operator(
    "npu_sparse_flash_attention_grad(Tensor query, Tensor key, Tensor value, "
    "Tensor sparse_indices, Tensor d_out, Tensor out, Tensor softmax_max, Tensor softmax_sum, "
    "float scale_value, int sparse_block_size, Tensor? query_rope=None, Tensor? key_rope=None, "
    "Tensor? actual_seq_qlen=None, Tensor? actual_seq_kvlen=None, str? layout='BSND', "
    "int? sparse_mode=3, int? pre_tokens=9223372036854775807, "
    "int? next_tokens=9223372036854775807, int? attention_mode=0) "
    "-> (Tensor, Tensor, Tensor, Tensor, Tensor)"
)
def npu_sparse_flash_attention_grad(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    sparse_indices: Tensor,
    d_out: Tensor,
    out: Tensor,
    softmax_max: Tensor,
    softmax_sum: Tensor,
    scale_value: float,
    sparse_block_size: int,
    query_rope: Tensor | None = None,
    key_rope: Tensor | None = None,
    *others: Any,
    **options: Any,
) -> tuple[Tensor, ...]:
    """The gradients of query, key, value and the two ropes. That of an absent rope is empty."""
    operands = query, key, value, query_rope, key_rope
    return tuple(query.new_empty((0,) if each is None else each.shape) for each in operands)


def _without_gradient(arguments: dict[str, Any]) -> str | None:
    if arguments["block_table"] is not None:
        return "a paged cache has no gradient"
    if arguments["sinks"] is not None and arguments["sinks"].requires_grad:
        return "the gradient of sinks is not implemented"
    return None


@folder.backward(
    "npu_sparse_flash_attention", results=("out", "row_max", "row_sum"), refuse=_without_gradient
)
def _backward(
    grad: Tensor,
    *,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    sparse_indices: Tensor,
    scale_value: float,
    actual_seq_lengths_query: Tensor | None,
    actual_seq_lengths_kv: Tensor | None,
    query_rope: Tensor | None,
    key_rope: Tensor | None,
    sparse_block_size: int,
    layout_query: str,
    sparse_mode: int,
    return_softmax_lse: bool,
    sinks: Tensor | None,
    out: Tensor,
    row_max: Tensor,
    row_sum: Tensor,
) -> dict[str, Tensor | None]:
    operands = query, key, value, sparse_indices
    shared: dict[str, Any] = {
        "scale_value": scale_value,
        "sparse_block_size": sparse_block_size,
        "query_rope": query_rope,
        "key_rope": key_rope,
        "sparse_mode": sparse_mode,
        "attention_mode": 2,
    }
    if not return_softmax_lse:  # The gradient needs the statistics.
        _, row_max, row_sum = npu_sparse_flash_attention(
            *operands,
            **shared,
            actual_seq_lengths_query=actual_seq_lengths_query,
            actual_seq_lengths_kv=actual_seq_lengths_kv,
            layout_query=layout_query,
            layout_kv=layout_query,
            return_softmax_lse=True,
            sinks=sinks,
        )
    grads = npu_sparse_flash_attention_grad(
        *operands,
        grad,
        out,
        row_max,
        row_sum,
        **shared,
        actual_seq_qlen=actual_seq_lengths_query,
        actual_seq_kvlen=actual_seq_lengths_kv,
        layout=layout_query,
    )
    ropes = () if query_rope is None else ("query_rope", "key_rope")
    return dict(zip(("query", "key", "value", *ropes), grads))
