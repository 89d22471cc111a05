"""Recognises a module by what its code computes, since names and attributes can mislead.

The class's forward runs on a small stand-in for the module, which has only the attributes that the
formula needs. Code that reads any other, such as a scale or a dropout, fails and is not recognised.
"""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor, nn


def sample(*shape: int, phase: float = 0.0) -> Tensor:
    """Irregular values, large enough to meet a clamp, that leave the random generators alone."""
    steps = torch.arange(math.prod(shape), dtype=torch.float32, device="cpu")
    return (4 * torch.sin(steps * steps + phase)).view(shape)


def agree(theirs: Callable[[], Any], ours: Callable[[], Any]) -> bool:
    with torch.no_grad(), torch.autocast("cpu", enabled=False):
        try:
            torch.testing.assert_close(theirs(), ours(), rtol=1e-4, atol=1e-3)
        except Exception:  # Foreign code on a stand-in can fail in any way.
            return False
    return True


def computes(
    module: nn.Module, formula: Callable[..., Any], *inputs: Tensor, **attributes: Any
) -> bool:
    """Whether `forward(self, *inputs)` is `formula(self, *inputs)` for a self with `attributes`."""
    forward = inspect.unwrap(type(module).forward)
    if len(inspect.signature(forward).parameters) != 1 + len(inputs):
        return False
    stand_in = SimpleNamespace(**attributes)
    return agree(lambda: forward(stand_in, *inputs), lambda: formula(stand_in, *inputs))


def activation_obstacle(module: Any) -> str | None:
    x = 5 * sample(32)
    if agree(lambda: module.act_fn(x.clone()), lambda: nn.functional.silu(x)):
        return None
    return f"has the activation {getattr(module, 'act_fn', None)}, but swiglu_group needs SiLU"
