"""down_proj(silu(gate_proj(x)) * up_proj(x))"""

from __future__ import annotations

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.modules import module as torch_module

from . import _classes, _probe
from ._linear import stacked_linear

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
    swiglu = torch.ops.cann_ops_nn.swiglu_group.default
    gate, up, down = mlp.gate_proj, mlp.up_proj, mlp.down_proj
    if _classes.is_ordinary(x) and _is_bare(gate) and _is_bare(up) and _are_alike(gate, up):
        # As one row, the first half is all the gates.
        hidden = swiglu(stacked_linear(x, gate, up).flatten())
        hidden = hidden.view(*x.shape[:-1], len(gate.weight))
    else:
        hidden = swiglu(torch.cat([gate(x), up(x)], -1))
    if _classes.is_ordinary(hidden) and _is_bare(down):
        return stacked_linear(hidden, down).view(*hidden.shape[:-1], len(down.weight))
    return down(hidden)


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


def _are_alike(gate: Any, up: Any) -> bool:
    return gate.weight.shape == up.weight.shape and (gate.bias is None) == (up.bias is None)
