"""Several linear layers that write into one result, so that nothing has to be concatenated."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .. import _platform
from .._autograd import may_differentiate
from . import _chip, _classes

# On a card torch's products all run on the Cube unit. Here only large ones do, and not on every
# CPU, whereas npu_grouped_matmul always does and writes straight into the stacked result.
_USES_GROUPED_MATMUL = _platform.is_software()


def stacked_linear(x: Tensor, *layers: Any) -> Tensor:
    """[layers * rows of x, features]. The layers have one shape, and all a bias or none."""
    parameters = [layer.weight for layer in layers]
    parameters += [layer.bias for layer in layers if layer.bias is not None]
    x, *parameters = _classes.autocast(x.reshape(-1, x.shape[-1]), *parameters)
    if may_differentiate():
        return _StackedLinear.apply(len(layers), x, *parameters)
    return _forward(len(layers), x, parameters)  # An autograd node costs more than a small product.


def _forward(count: int, x: Tensor, parameters: Sequence[Tensor]) -> Tensor:
    weights, biases = parameters[:count], parameters[count:]
    return _stacked_products([x] * count, [weight.T for weight in weights], biases)


class _StackedLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, count: int, x: Tensor, *parameters: Tensor) -> Tensor:
        # As in torch's own, frozen weights do not keep the input alive.
        keeps_input = any(ctx.needs_input_grad[2 : 2 + count])
        ctx.save_for_backward(x if keeps_input else None, *parameters[:count])
        return _forward(count, x, parameters)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, *weights = ctx.saved_tensors
        count, needed = len(weights), ctx.needs_input_grad
        rows = grad.shape[0] // count
        parts = grad.unflatten(0, (count, rows)).unbind()
        products = _differentiable_products if torch.is_grad_enabled() else _stacked_products
        grad_x = None
        if needed[1]:
            first, *others = products(parts, weights).unflatten(0, (count, rows)).unbind()
            grad_x = sum(others, first)
        grad_weights = [
            products([part.T], [x]) if need else None for part, need in zip(parts, needed[2:])
        ]
        grad_biases = [
            part.sum(0) if need else None for part, need in zip(parts, needed[2 + count :])
        ]
        return None, grad_x, *grad_weights, *grad_biases


def _differentiable_products(lefts: Sequence[Tensor], rights: Sequence[Any]) -> Tensor:
    """For a backward pass that will be differentiated in turn."""
    return torch.cat([left @ right for left, right in zip(lefts, rights)])


def _stacked_products(
    lefts: Sequence[Tensor], rights: Sequence[Tensor], biases: Sequence[Tensor] = ()
) -> Tensor:
    # Older chips cannot stack the results of separate products.
    if _USES_GROUPED_MATMUL and _chip.is_ascend950():
        options = {"bias": list(biases) or None, "group_type": -1, "split_item": 2}
        return torch.ops.npu.npu_grouped_matmul.default(list(lefts), list(rights), **options)[0]
    rows = lefts[0].shape[0]
    result = lefts[0].new_empty(len(lefts) * rows, rights[0].shape[1])
    for i, (left, right) in enumerate(zip(lefts, rights)):
        part = result.narrow(0, i * rows, rows)
        part.addmm_(left, right, beta=0)
        if biases:
            part.add_(biases[i])
    return result
