"""torch_npu's fused optimisers. Each has the formula of torch's, and fewer options."""

from __future__ import annotations

import functools
from typing import Any

import torch

from soft_npu._missing import missing_attribute

__all__ = [
    "NpuFusedAdadelta",
    "NpuFusedAdam",
    "NpuFusedAdamW",
    "NpuFusedOptimizerBase",
    "NpuFusedRMSprop",
    "NpuFusedSGD",
]


class NpuFusedOptimizerBase(torch.optim.Optimizer):
    def _gradients(self) -> list[torch.Tensor]:
        params = (param for group in self.param_groups for param in group["params"])
        return [param.grad for param in params if param.grad is not None]

    # A step starts with this. Overriding `step` itself would run each of its hooks twice.
    def _init_group(self, group: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if group is self.param_groups[0]:
            for gradient in self._gradients():
                if gradient.dtype not in (torch.float32, torch.float16):
                    raise TypeError(
                        f"{type(self).__name__}: a parameter is {gradient.dtype}, but must be "
                        "float32 or float16. The optimisers of torch.optim take the others"
                    )
        return super()._init_group(group, *args, **kwargs)  # type: ignore[misc]

    def zero_grad(self, set_to_none: bool = False) -> None:
        """Fills the gradients with zeros. torch_npu keeps them in one buffer, so none can go."""
        if set_to_none:
            raise ValueError(f"{type(self).__name__}.zero_grad: set_to_none must be False")
        super().zero_grad(set_to_none=False)

    @torch.no_grad()
    def clip_grad_norm_fused_(self, max_norm: float, norm_type: float = 2) -> torch.Tensor:
        """Scales the gradients down to a total norm of `max_norm`. Returns their norm before."""
        gradients = self._gradients()
        if not gradients:
            return torch.tensor(0.0)
        norm = functools.partial(torch.linalg.vector_norm, ord=float(norm_type))
        total = norm(torch.stack([norm(gradient.float()) for gradient in gradients]))
        factor = max_norm / (total + 1e-6)
        if factor < 1:
            for gradient in gradients:
                gradient.mul_(factor)
        return total


class NpuFusedSGD(NpuFusedOptimizerBase, torch.optim.SGD):
    def __init__(
        self,
        params: Any,
        lr: float,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: float = 0,
        nesterov: bool = False,
    ) -> None:
        super().__init__(params, lr, momentum, dampening, weight_decay, nesterov)


class NpuFusedAdam(NpuFusedOptimizerBase, torch.optim.Adam):
    def __init__(
        self,
        params: Any,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        amsgrad: bool = False,
    ) -> None:
        super().__init__(params, lr, betas, eps, weight_decay, amsgrad, fused=True)


class NpuFusedAdamW(NpuFusedOptimizerBase, torch.optim.AdamW):
    def __init__(
        self,
        params: Any,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
        amsgrad: bool = False,
    ) -> None:
        super().__init__(params, lr, betas, eps, weight_decay, amsgrad, fused=True)


class NpuFusedRMSprop(NpuFusedOptimizerBase, torch.optim.RMSprop):
    def __init__(
        self,
        params: Any,
        lr: float = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum: float = 0,
        centered: bool = False,
    ) -> None:
        super().__init__(params, lr, alpha, eps, weight_decay, momentum, centered)


class NpuFusedAdadelta(NpuFusedOptimizerBase, torch.optim.Adadelta):
    def __init__(
        self,
        params: Any,
        lr: float = 1.0,
        rho: float = 0.9,
        eps: float = 1e-6,
        weight_decay: float = 0,
    ) -> None:
        super().__init__(params, lr, rho, eps, weight_decay)


__getattr__ = missing_attribute(__name__)
