"""Puts torch's matrix products on the Cube or the Vector unit."""

from __future__ import annotations

import functools
from typing import Any

import torch
from torch import Tensor

from cann_toolkit._dtypes import BY_NAME

from .. import _backend
from . import _runtime
from .streams import current_stream

__all__ = ["set_op_impl"]

_ACL_TYPES = {getattr(torch, name): BY_NAME[name] for name in ("float32", "float16", "bfloat16")}
# What torch.matmul is made of, and the ranks of their operands.
_PRODUCTS = {"mm": (2, 2), "bmm": (3, 3), "mv": (2, 1), "dot": (1, 1)}
_libraries: list[torch.library.Library] = []


def set_op_impl(op: str, impl: str | None = None) -> None:
    """Makes `torch.matmul` on npu use the "cube" or "vector" unit; None restores torch's kernel."""
    if op != "matmul":
        raise ValueError(f"set_op_impl: op is {op!r}, but only 'matmul' has a choice")
    if impl not in ("cube", "vector", None):
        raise ValueError(f"set_op_impl: impl is {impl!r}, but must be 'cube', 'vector' or None")
    _backend.require()
    while _libraries:
        _libraries.pop()._destroy()
    if impl is None:
        return
    _libraries.append(library := torch.library.Library("aten", "IMPL"))
    with _backend.overriding_kernels():
        for name in _PRODUCTS:
            kernel = torch._disable_dynamo(functools.partial(_multiply, name, impl == "cube"))
            library.impl(name, kernel, "PrivateUse1")


def _multiply(name: str, use_cube: bool, a: Tensor, b: Tensor) -> Any:
    is_ours = (
        (a.dim(), b.dim()) == _PRODUCTS[name] and a.dtype in _ACL_TYPES and a.numel() * b.numel()
    )
    depth = b.shape[max(b.dim() - 2, 0)] if is_ours else None
    if not is_ours or (a.dtype, a.device, a.shape[:-2], a.shape[-1]) != (
        b.dtype,
        b.device,
        b.shape[:-2],
        depth,
    ):
        return getattr(torch, name)(a, b, out=a.new_empty(0))  # torch's own kernel, or its error.
    a, b = a.resolve_neg().contiguous(), b.resolve_neg().contiguous()
    columns = b.shape[-1:] if b.dim() > 1 else ()
    out = a.new_empty((*a.shape[:-1], *columns))
    batch, rows = (1, 1, *a.shape[:-1])[-2:]
    sizes = (batch, rows, columns[0] if columns else 1, depth)
    addresses = (tensor.data_ptr() for tensor in (a, b, out))
    stream = current_stream(a.device)
    _runtime.call_on("softNpuMatmul", stream, *addresses, *sizes, _ACL_TYPES[a.dtype], use_cube)
    return out
