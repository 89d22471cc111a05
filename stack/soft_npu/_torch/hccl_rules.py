"""What hccl refuses in one rank's call, whatever the other ranks do."""

from __future__ import annotations

from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor
from torch.utils._pytree import tree_leaves

from .. import _backend, _settings

Reduction: Any = dist.ReduceOp.RedOpType

_BITWISE = (Reduction.BAND, Reduction.BOR, Reduction.BXOR)
_REDUCED_EVERYWHERE = (
    *(torch.int8, torch.int16, torch.int32, torch.int64),
    *(torch.float16, torch.bfloat16, torch.float32),
)
_REDUCED_BY_ALL_REDUCE = (torch.bool, torch.uint8)
_REDUCED_ON_950 = (torch.float64, torch.uint64)

# Arguments that a card copies to a buffer of its own, so that any order of dimensions will do.
_NEED_ONLY_BE_DENSE = {
    ("allgather_", "output_tensors"),
    ("allgather_coalesced_", "output_lists"),
    ("reduce_scatter_", "input_tensors"),
    ("allreduce_coalesced_", "tensors"),
    ("reduce_scatter_tensor_coalesced_", "outputs"),
    ("reduce_scatter_tensor_coalesced_", "inputs"),
}
_MAY_HAVE_ANY_STRIDES = ("_reduce_scatter_base_", "output_tensor")


def reduction_of(arguments: dict[str, Any]) -> Any:
    """The call's `Reduction`, or None if it only moves data."""
    if "reduce_op" not in arguments:
        return None
    return Reduction(_backend.call_operator("reduction_kind", arguments["reduce_op"]))


def check(name: str, arguments: dict[str, Any]) -> None:
    """Raises if a card refuses this call of the c10d operator `name`."""
    caller = f"hccl {name.strip('_')}"
    if name == "recv_any_source_":
        raise RuntimeError("hccl recv: src is None, but must be the rank that sends")
    reduction = reduction_of(arguments)
    if reduction is not None and reduction in _BITWISE:
        raise RuntimeError(f"Cannot use ReduceOp.{reduction.name} with HCCL")
    for argument, value in arguments.items():
        for tensor in tree_leaves(value):
            if not isinstance(tensor, Tensor):
                continue
            fault = _device_fault(tensor) or _stride_fault(tensor, (name, argument))
            if not fault and reduction is not None:
                fault = _dtype_fault(tensor.dtype, reduction, name.startswith("allreduce"))
            if fault:
                raise RuntimeError(f"{caller}: {argument} {fault}")


def _device_fault(tensor: Tensor) -> str | None:
    return None if tensor.device.type == "npu" else f"is on {tensor.device}, but must be on npu"


def _stride_fault(tensor: Tensor, place: tuple[str, str]) -> str | None:
    if tensor.is_contiguous() or place == _MAY_HAVE_ANY_STRIDES:
        return None
    if place in _NEED_ONLY_BE_DENSE:
        outermost_first = sorted(range(tensor.dim()), key=tensor.stride, reverse=True)
        is_allowed, wanted = tensor.permute(outermost_first).is_contiguous(), "dense"
    else:
        formats = (torch.channels_last, torch.channels_last_3d)
        is_allowed = any(tensor.is_contiguous(memory_format=format) for format in formats)
        wanted = "contiguous"
    if is_allowed:
        return None
    return (
        f"has shape {list(tensor.shape)} and strides {list(tensor.stride())}. "
        f"Tensors must be {wanted}"
    )


def _dtype_fault(dtype: torch.dtype, reduction: Any, is_all_reduce: bool) -> str | None:
    if dtype in _REDUCED_ON_950:
        if fault := _unless_on_950(f"is {dtype}, whose reduction"):
            return fault
    elif dtype in _REDUCED_BY_ALL_REDUCE:
        if not is_all_reduce:
            return f"is {dtype}, which only all_reduce can reduce"
    elif dtype not in _REDUCED_EVERYWHERE:
        return f"is {dtype}, which hccl cannot reduce"
    if dtype.is_floating_point:
        return None
    if reduction == Reduction.PREMUL_SUM:
        return f"is {dtype}, but PREMUL_SUM needs floating point"
    return _unless_on_950(f"is {dtype}, whose AVG") if reduction == Reduction.AVG else None


def _unless_on_950(subject: str) -> str | None:
    chip = _settings.soc_name()
    if chip.startswith("Ascend950"):
        return None
    return f"{subject} needs an Ascend950, but the chip is {chip} (SOFT_NPU_SOC)"
