"""down_proj(silu(gate_proj(x)) * up_proj(x))"""

from __future__ import annotations

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from . import _chip, _classes, _probe
from ._linear import stacked_linear
from ._skipping import is_bare_linear, is_bare_silu, learn_usual_code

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
    learn_usual_code()  # A pickled model comes here without patch_model.
    return _classes.fused_or_original(base, _forward)


def _forward(mlp: Any, x: Tensor) -> Tensor | None:
    if not _classes.is_fusable(x) or not is_bare_silu(mlp.act_fn):
        return None
    gate, up, down = mlp.gate_proj, mlp.up_proj, mlp.down_proj
    if (
        _classes.is_ordinary(x)
        and is_bare_linear(gate)
        and is_bare_linear(up)
        and _are_alike(gate, up)
    ):
        # As one row, the first half is all the gates.
        hidden = _chip.swiglu(stacked_linear(x, gate, up).flatten())
        hidden = hidden.view(*x.shape[:-1], len(gate.weight))
    else:
        hidden = _activated(mlp, gate(x), up(x))
    if _classes.is_ordinary(hidden) and is_bare_linear(down):
        return stacked_linear(hidden, down).view(*hidden.shape[:-1], len(down.weight))
    return down(hidden)


def _activated(mlp: Any, gates: Tensor, ups: Tensor) -> Tensor:
    """A wrapper or a hook may return what only broadcasting or promotion can combine."""
    if gates.shape != ups.shape or gates.dtype != ups.dtype or not _classes.is_fusable(gates, ups):
        return mlp.act_fn(gates) * ups
    return _chip.swiglu(torch.cat([gates, ups], -1))


def _are_alike(gate: Any, up: Any) -> bool:
    return gate.weight.shape == up.weight.shape and (gate.bias is None) == (up.bias is None)
