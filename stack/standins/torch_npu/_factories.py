"""torch_npu's own ways to make an empty tensor."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch

from soft_npu import _backend

__all__ = ["empty_with_format", "empty_with_swapped_memory"]


def _npu_device(who: str, device: Any) -> torch.device:
    device = torch.device("npu" if device is None else device)
    if device.type != "npu":
        raise ValueError(f"{who}: device is {device}, but must be an npu")
    return device


def empty_with_format(
    size: Sequence[int],
    *,
    dtype: torch.dtype | None = None,
    layout: torch.layout | None = None,
    device: Any = None,
    pin_memory: bool | None = None,
    acl_format: int = 2,
) -> torch.Tensor:
    """`torch.empty`, with a format's label."""
    device = _npu_device("empty_with_format", device)
    tensor = torch.empty(size, dtype=dtype, layout=layout, device=device, pin_memory=pin_memory)
    return torch.ops.npu.npu_format_cast_(tensor, acl_format)  # type: ignore[no-any-return]


def empty_with_swapped_memory(
    size: Sequence[int], *, dtype: torch.dtype | None = None, device: Any = None
) -> torch.Tensor:
    """An npu tensor in the host's memory, which the device's statistics and limit leave out."""
    host = torch.empty(size, dtype=dtype, device="cpu")
    tensor = torch.empty(0, dtype=dtype, device=_npu_device("empty_with_swapped_memory", device))
    storage = tensor.untyped_storage()
    _backend.call_operator("use_memory_of", storage, host.untyped_storage())
    return tensor.set_(storage, 0, host.shape, host.stride())
