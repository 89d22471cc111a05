from __future__ import annotations

import torch
from torch import Tensor

from cann_ops_nn.op_builder import Folder

folder = Folder(__name__)


@folder.operator(
    "inplace_cross_entropy_sum_exp_and_index_logit(Tensor(a!) vocab_parallel_logits, Tensor "
    "target, Tensor global_logits_max, int vocab_start_index, int vocab_end_index) -> "
    "(Tensor, Tensor, Tensor, Tensor)"
)
def inplace_cross_entropy_sum_exp_and_index_logit(
    vocab_parallel_logits: Tensor,
    target: Tensor,
    global_logits_max: Tensor,
    vocab_start_index: int,
    vocab_end_index: int,
) -> tuple[Tensor, ...]:
    """`cross_entropy_sum_exp_and_index_logit`, with `exp_logits` written over the logits.

    Returns `predicted_logits`, `sum_exp_logits`, `target_offset` and `target_mask`.
    """
    dtypes = torch.float32, torch.float32, torch.int32, torch.int32
    return tuple(target.new_empty(target.shape, dtype=dtype) for dtype in dtypes)
