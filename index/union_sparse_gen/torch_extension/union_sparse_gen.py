from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from cann_ops_nn.op_builder import Folder

from ._lengths import lengths_of

folder = Folder(__name__)

_UNION_SIZE = 8  # The queries of a group.
_KEY_BLOCK = 128  # The keys of a block.


@folder.operator(
    "union_sparse_gen_launch(Tensor sparse_block_idx, Tensor sparse_block_count, Tensor? "
    "cu_sqlen_q=None, Tensor? cu_sqlen_kv=None, Tensor? seq_used_q=None, Tensor? "
    "seq_used_kv=None, int[] block_shape=[1,128], int union_size=8, int mask_type=0, int "
    "max_q_seqlen=-1, int max_kv_seqlen=-1, int layout_sparse_pattern=4, bool "
    "is_input_idx_sorted=True, int residual_block_mode=0, int totalq_union_num=-1, int "
    "max_logical_blocks=-1) -> (Tensor, Tensor, Tensor)"
)
def union_sparse_gen_launch(
    sparse_block_idx: Tensor,
    sparse_block_count: Tensor,
    cu_sqlen_q: Tensor | None = None,
    cu_sqlen_kv: Tensor | None = None,
    seq_used_q: Tensor | None = None,
    seq_used_kv: Tensor | None = None,
    block_shape: Sequence[int] = (1, 128),
    union_size: int = 8,
    mask_type: int = 0,
    max_q_seqlen: int = -1,
    max_kv_seqlen: int = -1,
    layout_sparse_pattern: int = 4,
    is_input_idx_sorted: bool = True,
    residual_block_mode: int = 0,
    totalq_union_num: int = -1,
    max_logical_blocks: int = -1,
) -> tuple[Tensor, Tensor, Tensor]:
    """`union_sparse_gen` with the lengths on the device, and the sizes that follow from them."""
    heads, _, entries = sparse_block_idx.shape
    capacity = torch.sym_min(_UNION_SIZE * entries, max_logical_blocks)
    return (
        sparse_block_idx.new_empty((heads, totalq_union_num, capacity)),
        sparse_block_idx.new_empty((heads, totalq_union_num)),
        sparse_block_idx.new_empty((heads, totalq_union_num, capacity * _KEY_BLOCK)),
    )


def union_sparse_gen(
    sparse_block_idx: Tensor,
    sparse_block_count: Tensor,
    cu_sqlen_q: Tensor | None = None,
    cu_sqlen_kv: Tensor | None = None,
    seq_used_q: Tensor | None = None,
    seq_used_kv: Tensor | None = None,
    *,
    block_shape: Sequence[int] = (1, 128),
    union_size: int = 8,
    mask_type: int = 0,
    max_q_seqlen: int = -1,
    max_kv_seqlen: int = -1,
    layout_sparse_pattern: int = 4,
    is_input_idx_sorted: bool = True,
    residual_block_mode: int = 0,
) -> tuple[Tensor, Tensor, Tensor]:
    """For each run of 8 queries: the key blocks that any of them chose, their count, and a mask.

    The mask has a bit for each query that sees a key. The four length tensors are on the CPU.
    """
    if sparse_block_idx.dim() != 3:
        shape = list(sparse_block_idx.shape)
        raise RuntimeError(
            f"union_sparse_gen: sparse_block_idx has shape {shape}, but must have 3 dimensions"
        )
    queries = lengths_of("q", cu_sqlen_q, seq_used_q, total=sparse_block_idx.shape[1])
    keys = lengths_of("kv", cu_sqlen_kv, seq_used_kv)
    if 0 < max_q_seqlen < (longest := max(queries, default=0)):
        raise RuntimeError(
            f"union_sparse_gen: max_q_seqlen is {max_q_seqlen}, but a request has {longest} queries"
        )

    def moved(tensor: Tensor | None, dtype: torch.dtype) -> Tensor | None:
        return None if tensor is None else tensor.to(sparse_block_idx.device, dtype)

    return union_sparse_gen_launch(
        sparse_block_idx,
        sparse_block_count,
        moved(cu_sqlen_q, torch.int64),
        moved(cu_sqlen_kv, torch.int64),
        moved(seq_used_q, torch.int32),
        moved(seq_used_kv, torch.int32),
        block_shape,
        union_size,
        mask_type,
        max_q_seqlen,
        max_kv_seqlen,
        layout_sparse_pattern,
        is_input_idx_sorted,
        residual_block_mode,
        totalq_union_num=sum(-(-length // _UNION_SIZE) for length in queries),
        max_logical_blocks=-(-max([1, *keys]) // _KEY_BLOCK),
    )
