"""weight * x / sqrt(mean(x ** 2) + variance_epsilon)"""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn

from . import _classes, _probe


def matches(module: nn.Module) -> bool:
    def formula(self: Any, x: Tensor) -> Tensor:
        return self.weight * x / (x.square().mean(-1, keepdim=True) + self.variance_epsilon).sqrt()

    weight = getattr(module, "weight", None)
    if not (
        hasattr(module, "variance_epsilon") and isinstance(weight, Tensor) and weight.dim() == 1
    ):
        return False
    x, weight = _probe.sample(2, 3, 4), _probe.sample(4, phase=1)
    return _probe.computes(module, formula, x, weight=weight, variance_epsilon=2.0)


def make_forward(base: Any) -> _classes.Forward:
    return _classes.fused_or_original(base, _forward)


def _forward(norm: Any, x: Tensor) -> Tensor | None:
    weight = norm.weight
    if not _classes.is_fusable(x, weight):
        return None
    if x.dtype != weight.dtype:  # The original's last product promotes.
        x, weight = x.float(), weight.float()
    return torch.ops.npu.npu_rms_norm.default(x, weight, norm.variance_epsilon)[0]
