"""Operators that torch expects of an accelerator and has no CPU kernel for, made of their parts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .. import _backend

_HALVES = (torch.float16, torch.bfloat16)


def _biased(gates: Tensor, bias: Tensor | None) -> Tensor:
    return gates if bias is None else gates + bias


def _lstm_cell(
    from_input: Tensor,
    from_hidden: Tensor,
    cell: Tensor,
    input_bias: Tensor | None = None,
    hidden_bias: Tensor | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    gates = _biased(from_hidden, hidden_bias) + _biased(from_input, input_bias)
    write, keep, candidate, read = gates.chunk(4, 1)
    cell = keep.sigmoid() * cell + write.sigmoid() * candidate.tanh()
    return read.sigmoid() * cell.tanh(), cell, gates.new_empty(0)


def _gru_cell(
    from_input: Tensor,
    from_hidden: Tensor,
    hidden: Tensor,
    input_bias: Tensor | None = None,
    hidden_bias: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    input_reset, input_keep, input_new = _biased(from_input, input_bias).chunk(3, 1)
    hidden_reset, hidden_keep, hidden_new = _biased(from_hidden, hidden_bias).chunk(3, 1)
    new = (input_new + (input_reset + hidden_reset).sigmoid() * hidden_new).tanh()
    return (hidden - new) * (input_keep + hidden_keep).sigmoid() + new, hidden.new_empty(0)


def _not_channels(x: Tensor) -> list[int]:
    return [0, *range(2, x.dim())]


def _per_channel(x: Tensor, values: Tensor) -> Tensor:
    return values.view(-1, *[1] * (x.dim() - 2))


def _widened(x: Tensor) -> Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32))


def _batch_norm_stats(x: Tensor, eps: float) -> tuple[Tensor, Tensor]:
    variance, mean = torch.var_mean(_widened(x), _not_channels(x), correction=0)
    return mean, (variance + eps).rsqrt()


def _batch_norm_gather_stats_with_counts(
    x: Tensor,
    means: Tensor,
    invstds: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    momentum: float,
    eps: float,
    counts: Tensor,
) -> tuple[Tensor, Tensor]:
    counts = counts.to(means.dtype)
    total = counts.sum()
    shares = (counts / total)[:, None]
    mean = (shares * means).sum(0)
    variance = (shares * (invstds**-2 - eps + (means - mean) ** 2)).sum(0).clamp_(min=0)
    for running, value in ((running_mean, mean), (running_var, variance * total / (total - 1))):
        if running is not None:
            running.lerp_(value.to(running.dtype), momentum)
    return mean, (variance + eps).rsqrt()


def _batch_norm_elemt(
    x: Tensor, weight: Tensor | None, bias: Tensor | None, mean: Tensor, invstd: Tensor, eps: float
) -> Tensor:
    scale = invstd if weight is None else invstd * weight
    y = (x - _per_channel(x, mean)) * _per_channel(x, scale)
    return (y if bias is None else y + _per_channel(x, bias)).to(x.dtype)


def _batch_norm_backward_reduce(
    dy: Tensor, x: Tensor, mean: Tensor, invstd: Tensor, weight: Tensor | None, *needed: bool
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    sum_dy = _widened(dy).sum(_not_channels(x))
    sum_dy_xmu = (dy * (x - _per_channel(x, mean))).sum(_not_channels(x))
    dtype = mean.dtype if weight is None else weight.dtype
    return sum_dy, sum_dy_xmu, (sum_dy_xmu * invstd).to(dtype), sum_dy.to(dtype, copy=True)


def _batch_norm_backward_elemt(
    dy: Tensor,
    x: Tensor,
    mean: Tensor,
    invstd: Tensor,
    weight: Tensor | None,
    sum_dy: Tensor,
    sum_dy_xmu: Tensor,
    counts: Tensor,
) -> Tensor:
    total = counts.sum()
    through_variance = (x - _per_channel(x, mean)) * _per_channel(x, invstd**2 * sum_dy_xmu / total)
    scale = invstd if weight is None else invstd * weight
    dx = (dy - _per_channel(x, sum_dy / total) - through_variance) * _per_channel(x, scale)
    return dx.to(x.dtype)


def _with_out_dtype(product: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """A product of two 16-bit floats is exact in float32, so widening them first loses nothing."""

    def kernel(*arguments: Any, **factors: Any) -> Tensor:
        *operands, dtype = arguments
        left, right = operands[-2:]
        allowed = (left.dtype, torch.float32 if left.dtype in _HALVES else None)
        if left.dtype != right.dtype or dtype not in allowed:
            raise RuntimeError(
                f"{product.__name__}: out_dtype is {dtype} for {left.dtype} and {right.dtype}, but "
                "must be their one type, or float32 if that has 16 bits"
            )
        return product(*(each.to(dtype) for each in operands), **factors)

    return kernel


def _into_out(kernel: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def writing(*arguments: Any, out: Tensor, **keywords: Any) -> Tensor:
        result = kernel(*arguments, **keywords)
        if out.dtype != result.dtype:
            raise RuntimeError(f"out is {out.dtype}, but the result is {result.dtype}")
        return out.resize_(result.shape).copy_(result)

    return writing


def _matmul_backward(
    grad: Tensor, left: Tensor, right: Tensor, mask: list[bool]
) -> tuple[Tensor | None, Tensor | None]:
    a, b = left, right
    if right.dim() == 1:
        b, grad = right[:, None], grad.unsqueeze(-1)
    if left.dim() == 1:
        a, grad = left[None], grad.unsqueeze(-2)
    return (
        (grad @ b.mH).sum_to_size(a.shape).reshape(left.shape) if mask[0] else None,
        (a.mH @ grad).sum_to_size(b.shape).reshape(right.shape) if mask[1] else None,
    )


_library = torch.library.Library("aten", "IMPL")


def _implement(name: str, kernel: Callable[..., Any], key: str = "PrivateUse1") -> None:
    whole = _backend.waiving_refusals()(kernel)  # A card does not make the calls inside.
    _library.impl(name, torch._disable_dynamo(whole), key)


def install() -> None:
    # At the autograd key too, so that the gradients come from the parts.
    for key in ("AutogradPrivateUse1", "PrivateUse1"):
        _implement("_thnn_fused_lstm_cell", _lstm_cell, key)
        _implement("_thnn_fused_gru_cell", _gru_cell, key)
    # The steps of SyncBatchNorm.
    _implement("batch_norm_stats", _batch_norm_stats)
    _implement("batch_norm_gather_stats_with_counts", _batch_norm_gather_stats_with_counts)
    _implement("batch_norm_elemt", _batch_norm_elemt)
    _implement("batch_norm_elemt.out", _into_out(_batch_norm_elemt))
    _implement("batch_norm_backward_reduce", _batch_norm_backward_reduce)
    _implement("batch_norm_backward_elemt", _batch_norm_backward_elemt)
    _implement("matmul_backward", _matmul_backward)
    for name in "mm", "bmm", "addmm", "baddbmm":
        if hasattr(getattr(torch.ops.aten, name), "dtype"):  # From torch 2.8 on.
            kernel = _with_out_dtype(getattr(torch, name))
            _implement(f"{name}.dtype", kernel)
            _implement(f"{name}.dtype_out", _into_out(kernel))
    # This answer keeps TransformerEncoder off its path for nested tensors, which npu lacks.
    _implement("_nested_tensor_from_mask_left_aligned", lambda x, mask: False)
