from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from cann_ops_nn.op_builder import Folder

folder = Folder(__name__)


@folder.operator(
    "npu_lightning_indexer(Tensor query, Tensor key, Tensor weights, *, "
    "Tensor? actual_seq_lengths_query=None, Tensor? actual_seq_lengths_key=None, "
    "Tensor? block_table=None, str layout_query='BSND', str layout_key='BSND', "
    "int sparse_count=2048, int sparse_mode=3, int pre_tokens=9223372036854775807, "
    "int next_tokens=9223372036854775807, bool return_value=False) -> (Tensor, Tensor)"
)
def npu_lightning_indexer(
    query: Tensor, key: Tensor, weights: Tensor, **options: Any
) -> tuple[Tensor, Tensor]:
    """The positions of the best keys for each query, and their scores."""
    shape = (*query.shape[:-2], 1, options.get("sparse_count", 2048))
    scores = query.new_empty(shape if options.get("return_value") else (0,))
    return query.new_empty(shape, dtype=torch.int32), scores
