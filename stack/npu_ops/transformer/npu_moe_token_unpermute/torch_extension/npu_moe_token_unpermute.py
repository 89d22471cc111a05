from __future__ import annotations

import torch
from torch import Tensor

from cann_ops_nn.op_builder import Folder

folder = Folder(__name__)


@folder.operator(
    "npu_moe_token_unpermute(Tensor permuted_tokens, Tensor sorted_indices, Tensor? probs=None, "
    "bool padded_mode=False, int[]? restore_shape=None) -> Tensor"
)
def npu_moe_token_unpermute(
    permuted_tokens: Tensor,
    sorted_indices: Tensor,
    probs: Tensor | None = None,
    padded_mode: bool = False,
    restore_shape: list[int] | None = None,
) -> Tensor:
    """For each token, the sum of its rows of `permuted_tokens`, weighted by its row of `probs`.

    `sorted_indices` is the second result of `npu_moe_token_permute`. Without `probs`, each of its
    elements is a token.
    """
    tokens = sorted_indices.numel() if probs is None else probs.shape[0]
    return permuted_tokens.new_empty((tokens, permuted_tokens.shape[1]))


@folder.operator(
    "npu_moe_token_unpermute_grad(Tensor permuted_tokens, Tensor grad_unpermuted_tokens, "
    "Tensor sorted_indices, Tensor? probs=None, bool padded_mode=False, "
    "int[]? restore_shape=None) -> (Tensor, Tensor)"
)
def npu_moe_token_unpermute_grad(
    permuted_tokens: Tensor,
    grad_unpermuted_tokens: Tensor,
    sorted_indices: Tensor,
    probs: Tensor | None = None,
    padded_mode: bool = False,
    restore_shape: list[int] | None = None,
) -> tuple[Tensor, Tensor]:
    """The gradients of `npu_moe_token_unpermute` for `permuted_tokens` and `probs`."""
    grad_probs = (
        grad_unpermuted_tokens.new_empty(()) if probs is None else probs.new_empty(probs.shape)
    )
    return permuted_tokens.new_empty(permuted_tokens.shape), grad_probs


@folder.backward("npu_moe_token_unpermute")
def _backward(
    grad: Tensor, *, permuted_tokens: Tensor, sorted_indices: Tensor, probs: Tensor | None
) -> dict[str, Tensor | None]:
    backward = torch.ops.npu.npu_moe_token_unpermute_grad.default
    grad_permuted, grad_probs = backward(permuted_tokens, grad, sorted_indices, probs)
    return {"permuted_tokens": grad_permuted, "probs": grad_probs}
