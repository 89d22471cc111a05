from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from cann_ops_nn.op_builder import Folder

folder = Folder(__name__)

_NAME = "npu_moe_token_unpermute_with_routing_map"
_PARAMETERS = (
    "(Tensor permuted_tokens, Tensor sorted_indices, int[] restore_shape, *, Tensor? probs=None, "
    "Tensor? routing_map=None, bool drop_and_pad=False)"
)


def _refuse_other_modes(probs: Tensor | None, drop_and_pad: bool) -> None:
    if probs is not None:
        raise RuntimeError("probs is given, but that mode is not implemented")
    if drop_and_pad:
        raise RuntimeError("drop_and_pad is True, but that mode is not implemented")


def _unit_weights(indices: Tensor, shape: Sequence[int], subject: str) -> Tensor:
    """The `probs` with which `npu_moe_token_unpermute` adds up rows to a result of this shape."""
    slots = indices.numel()
    tokens = shape[0] if len(shape) == 2 else -1
    top_k = slots // tokens if tokens > 0 else 0
    if tokens < 0 or (slots % tokens if tokens > 0 else slots) != 0:
        raise RuntimeError(
            f"{subject} {list(shape)}, but it must be two sizes, "
            f"of which the first divides the {slots} indices"
        )
    return indices.new_empty((tokens, top_k), dtype=torch.float32).fill_(1)


@folder.composition(f"{_NAME}{_PARAMETERS} -> Tensor")
def npu_moe_token_unpermute_with_routing_map(
    permuted_tokens: Tensor,
    sorted_indices: Tensor,
    restore_shape: Sequence[int],
    *,
    probs: Tensor | None = None,
    routing_map: Tensor | None = None,
    drop_and_pad: bool = False,
) -> Tensor:
    """For each token, the sum of its rows of `permuted_tokens`."""
    _refuse_other_modes(probs, drop_and_pad)
    weights = _unit_weights(sorted_indices, restore_shape, "restore_shape is")
    shape, expected = list(permuted_tokens.shape), [sorted_indices.numel(), restore_shape[1]]
    if shape != expected:
        raise RuntimeError(f"permuted_tokens has shape {shape}, but it must be {expected}")
    return torch.ops.npu.npu_moe_token_unpermute.default(permuted_tokens, sorted_indices, weights)


@folder.composition(f"_{_NAME}{_PARAMETERS} -> (Tensor, Tensor, Tensor, Tensor)")
def _npu_moe_token_unpermute_with_routing_map(
    permuted_tokens: Tensor,
    sorted_indices: Tensor,
    restore_shape: Sequence[int],
    *,
    probs: Tensor | None = None,
    routing_map: Tensor | None = None,
    drop_and_pad: bool = False,
) -> tuple[Tensor, Tensor, Tensor, None]:
    """The same, and the two lists of indices that its gradient takes."""
    tokens = npu_moe_token_unpermute_with_routing_map(
        permuted_tokens, sorted_indices, restore_shape, probs=probs, drop_and_pad=drop_and_pad
    )
    return tokens, sorted_indices.clone(), sorted_indices.clone(), None


@folder.composition(
    f"{_NAME}_grad(Tensor unpermuted_tokens_grad, Tensor out_index, Tensor permuted_token_id, "
    "Tensor? routing_map, Tensor? permuted_tokens, Tensor? probs, bool drop_and_pad, "
    "int[] restore_shape) -> (Tensor, Tensor)"
)
def npu_moe_token_unpermute_with_routing_map_grad(
    unpermuted_tokens_grad: Tensor,
    out_index: Tensor,
    permuted_token_id: Tensor,
    routing_map: Tensor | None,
    permuted_tokens: Tensor | None,
    probs: Tensor | None,
    drop_and_pad: bool,
    restore_shape: Sequence[int],
) -> tuple[Tensor, None]:
    """The gradient for `permuted_tokens`, and None for `probs`."""
    grad = unpermuted_tokens_grad
    _refuse_other_modes(probs, drop_and_pad)
    weights = _unit_weights(out_index, grad.shape, "unpermuted_tokens_grad has shape")
    if grad.device != out_index.device:
        raise RuntimeError(
            f"unpermuted_tokens_grad is on {grad.device}, but out_index is on {out_index.device}"
        )
    # Only the gradient of the weights, which is dropped, depends on the values of the rows.
    rows = grad.new_empty_strided((out_index.numel(), grad.shape[1]), (0, 1))
    backward = torch.ops.npu.npu_moe_token_unpermute_grad.default
    return backward(rows, grad, out_index, weights)[0], None


@folder.backward(_NAME)
@folder.backward(f"_{_NAME}")
def _backward(
    grad: Tensor, *, permuted_tokens: Tensor, sorted_indices: Tensor, restore_shape: Sequence[int]
) -> dict[str, Tensor]:
    backward = torch.ops.npu.npu_moe_token_unpermute_with_routing_map_grad.default
    routing = sorted_indices, sorted_indices, None
    grad_permuted, _ = backward(grad, *routing, permuted_tokens, None, False, restore_shape)
    return {"permuted_tokens": grad_permuted}
