"""The experts of a mixture, as stacked weights: gate_up_proj [E, 2I, H] and down_proj [E, H, I]."""

from __future__ import annotations

import sys
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch._subclasses import FakeTensor

from .._autograd import without_second_derivative
from . import _chip, _classes, _probe
from ._skipping import is_bare_silu, learn_usual_code

_BY_ROWS, _BY_DEPTH = 0, 2  # npu_grouped_matmul's group_type.
_MOST_GROUPS_BEFORE_950 = 1024
# The values of transformers' `experts_implementation` that compute the plain formula.
_PLAIN_IMPLEMENTATIONS = (None, "auto", "eager", "batched_mm", "grouped_mm")


def resembles(module: nn.Module) -> bool:
    weights = (getattr(module, name, None) for name in ("gate_up_proj", "down_proj"))
    return all(isinstance(weight, Tensor) and weight.dim() == 3 for weight in weights)


def obstacle(module: nn.Module) -> str | None:
    def formula(self: Any, x: Tensor, experts: Tensor, probs: Tensor) -> Tensor:
        gate, up = torch.einsum("tkih,th->tki", self.gate_up_proj[experts], x).chunk(2, -1)
        return torch.einsum("tkhi,tki,tk->th", self.down_proj[experts], F.silu(gate) * up, probs)

    experts = torch.tensor([[0, 2], [2, 1], [1, 0], [2, 0]], device="cpu")
    inputs = _probe.sample(4, 5), experts, _probe.sample(4, 2, phase=1) / 40
    weights = {"gate_up_proj": _probe.sample(3, 8, 5), "down_proj": _probe.sample(3, 5, 4, phase=2)}
    if not _probe.computes(module, formula, *inputs, num_experts=3, act_fn=F.silu, **weights):
        return "computes something other than a weighted sum of plain gated MLPs"
    return _probe.activation_obstacle(module)


def make_forward(base: Any) -> _classes.Forward:
    learn_usual_code()  # A pickled model comes here without patch_model.
    return _classes.fused_or_original(base, _forward)


def _forward(module: Any, x: Tensor, experts: Tensor, probs: Tensor) -> Tensor | None:
    gate_up, down = module.gate_up_proj, module.down_proj
    if not (_is_plain(module) and _classes.is_fusable(x, probs, gate_up, down)):
        return None
    if len(gate_up) > _MOST_GROUPS_BEFORE_950 and not _chip.is_ascend950():
        return None
    slots = experts.flatten().long()
    counts = slots.new_zeros(len(gate_up)).scatter_add_(0, slots, torch.ones_like(slots))
    tokens, gate_up, down = _classes.autocast(x, gate_up, down)
    tokens, rows = torch.ops.npu.npu_moe_token_permute.default(tokens, experts)
    hidden = _chip.swiglu(_GroupedLinear.apply(tokens, gate_up, counts))
    results = _GroupedLinear.apply(hidden, down, counts)
    return torch.ops.npu.npu_moe_token_unpermute.default(results, rows, probs).to(x.dtype)


def _is_plain(module: Any) -> bool:
    """Whether this rank has all the weights, and nothing has changed what is done with them."""
    weights = module.gate_up_proj, module.down_proj
    implementation = getattr(getattr(module, "config", None), "_experts_implementation", None)
    return (
        # They are fake in torch.export.
        all(_classes.is_ordinary(weight) or isinstance(weight, FakeTensor) for weight in weights)
        and not getattr(module, "_is_expert_parallel", False)
        and implementation in _PLAIN_IMPLEMENTATIONS
        and _has_plain_gate(module)
        and is_bare_silu(module.act_fn)
    )


def _has_plain_gate(module: Any) -> bool:
    """transformers' grouped kernels activate through this method, which a model may override."""
    if not hasattr(module, "_apply_gate"):
        return True
    default = getattr(sys.modules.get("transformers.integrations.moe"), "_default_apply_gate", None)
    return "_apply_gate" not in module.__dict__ and type(module)._apply_gate is default


class _GroupedLinear(torch.autograd.Function):
    """Each group of rows through its own weight, of [E, out, in]. The operator has no gradient."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, counts: Tensor) -> Tensor:
        ctx.save_for_backward(x, weight, counts)
        return _product(x, weight.mT, counts, _BY_ROWS)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight, counts = ctx.saved_tensors
        grad = grad.contiguous()  # Older chips refuse a transposed view.
        wants_x, wants_weight, _ = ctx.needs_input_grad

        def compute() -> tuple[Tensor | None, ...]:
            grad_x = _product(grad, weight, counts, _BY_ROWS) if wants_x else None
            grad_weight = _product(grad.T, x, counts, _BY_DEPTH) if wants_weight else None
            return grad_x, grad_weight, None

        return without_second_derivative("a patched mixture of experts", compute, grad, x, weight)


def _product(left: Tensor, right: Tensor, counts: Tensor, group_type: int) -> Tensor:
    return torch.ops.npu.npu_grouped_matmul.default(
        [left], [right], group_list=counts, group_list_type=1, group_type=group_type, split_item=2
    )[0]
