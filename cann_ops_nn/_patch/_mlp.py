"""down_proj(silu(gate_proj(x)) * up_proj(x))"""

from __future__ import annotations

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.modules import module as torch_module

from . import _classes, _probe

_PROJECTIONS = "gate_proj", "up_proj", "down_proj"


def resembles(module: nn.Module) -> bool:
    return all(isinstance(getattr(module, name, None), nn.Module) for name in _PROJECTIONS)


def obstacle(module: nn.Module) -> str | None:
    def formula(self: Any, x: Tensor) -> Tensor:
        return self.down_proj(F.silu(self.gate_proj(x)) * self.up_proj(x))

    weights = {name: _probe.sample(4, 4, phase=i) for i, name in enumerate(_PROJECTIONS)}
    projections = {name: weight.__rmatmul__ for name, weight in weights.items()}
    config = getattr(module, "config", None)
    x = _probe.sample(2, 3, 4)
    if not _probe.computes(module, formula, x, act_fn=F.silu, config=config, **projections):
        return "computes something other than down_proj(act_fn(gate_proj(x)) * up_proj(x))"
    return _probe.activation_obstacle(module)


def make_forward(base: Any) -> _classes.Forward:
    return _classes.fused_or_original(base, _forward)


def _forward(mlp: Any, x: Tensor) -> Tensor | None:
    if not _classes.is_fusable(x):
        return None
    gate, up = mlp.gate_proj, mlp.up_proj
    # The compiler cannot trace a product into part of a buffer.
    if (
        not torch.compiler.is_compiling()
        and _classes.is_ordinary(x)
        and _is_bare(gate)
        and _is_bare(up)
    ):
        both = _SideBySide.apply(*_classes.autocast(x, gate.weight, gate.bias, up.weight, up.bias))
    else:
        both = torch.cat([gate(x), up(x)], -1)
    return mlp.down_proj(torch.ops.cann_ops_nn.swiglu_group.default(both))


def _is_bare(projection: nn.Module) -> bool:
    """Whether calling it would do no more than multiply by its weight and add its bias."""
    return (
        type(projection) is nn.Linear
        and _classes.is_ordinary(projection.weight)
        and "forward" not in vars(projection)
        and not (projection._forward_hooks or projection._forward_pre_hooks)
        and not (projection._backward_hooks or projection._backward_pre_hooks)
        and not (torch_module._global_forward_hooks or torch_module._global_forward_pre_hooks)
    )


class _SideBySide(torch.autograd.Function):
    """Two linear layers that write the halves of one result, so that nothing is concatenated."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, *parameters: Any) -> Tensor:
        weights, biases = parameters[0::2], parameters[1::2]
        # As in torch's own, frozen weights do not keep the input alive.
        ctx.save_for_backward(x if any(ctx.needs_input_grad[1::2]) else None, *weights)
        both = x.new_empty(*x.shape[:-1], 2 * len(weights[0]))
        rows = _rows(x)
        for half, weight, bias in zip(_rows(both).chunk(2, 1), weights, biases):
            if bias is None:
                torch.mm(rows, weight.T, out=half)
            else:
                torch.addmm(bias, rows, weight.T, out=half)
        return both

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, gate_weight, up_weight = ctx.saved_tensors
        halves, needed = _rows(grad).chunk(2, 1), ctx.needs_input_grad
        grads: list[Tensor | None] = [None]
        with torch.autocast("npu", enabled=False):
            if needed[0]:
                grad_x = (halves[0] @ gate_weight).addmm_(halves[1], up_weight)
                grads[0] = grad_x.view(*grad.shape[:-1], grad_x.shape[1])
            for half, weight_needed, bias_needed in zip(halves, needed[1::2], needed[2::2]):
                grads.append(half.T @ _rows(x) if weight_needed else None)
                grads.append(half.sum(0) if bias_needed else None)
        return tuple(grads)


def _rows(tensor: Tensor) -> Tensor:
    return tensor.reshape(-1, tensor.shape[-1])
