from __future__ import annotations

import torch
from torch import Tensor

from cann_ops_nn.op_builder import Folder

folder = Folder(__name__)


@folder.operator(
    "npu_moe_token_permute(Tensor tokens, Tensor indices, int? num_out_tokens=None, "
    "bool padded_mode=False) -> (Tensor, Tensor)"
)
def npu_moe_token_permute(
    tokens: Tensor, indices: Tensor, num_out_tokens: int | None = None, padded_mode: bool = False
) -> tuple[Tensor, Tensor]:
    """A copy of each token for each of its experts in `indices`, grouped by expert.

    Also returns the row at which each copy is, for `npu_moe_token_unpermute`. A nonzero
    `num_out_tokens` keeps only the rows `[:num_out_tokens]`.
    """
    rows = slots = indices.numel()
    if num_out_tokens:
        end = num_out_tokens if num_out_tokens > 0 else slots + num_out_tokens
        rows = torch.sym_max(torch.sym_min(end, slots), 0)
    return tokens.new_empty((rows, tokens.shape[1])), tokens.new_empty(slots, dtype=torch.int32)


@folder.operator(
    "npu_moe_token_permute_grad(Tensor tokens, Tensor grad_permuted_tokens, Tensor indices, "
    "Tensor sorted_indices, bool padded_mode=False) -> Tensor"
)
def npu_moe_token_permute_grad(
    tokens: Tensor,
    grad_permuted_tokens: Tensor,
    indices: Tensor,
    sorted_indices: Tensor,
    padded_mode: bool = False,
) -> Tensor:
    """The gradient of `npu_moe_token_permute`. It reads no value of `tokens` or `indices`."""
    return tokens.new_empty(tokens.shape)


@folder.backward("npu_moe_token_permute", results=("permuted", "sorted_indices"))
def _backward(
    grad: Tensor, *, tokens: Tensor, indices: Tensor, sorted_indices: Tensor
) -> dict[str, Tensor]:
    backward = torch.ops.npu.npu_moe_token_permute_grad.default
    return {"tokens": backward(tokens, grad, indices, sorted_indices)}
