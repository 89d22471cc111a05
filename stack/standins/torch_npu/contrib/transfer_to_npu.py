"""Importing this module sends code that was written for CUDA to the NPU."""

from __future__ import annotations

import functools
import re
import sys
import warnings
from collections.abc import Callable
from typing import Any

import torch
import torch.distributed as dist
import torch.utils._device

from soft_npu import _backend, _npu
from soft_npu._import_hooks import when_imported

from .._C._distributed_c10d import ProcessGroupHCCL

_CUDA_NAMES = re.compile(r"\b(cuda|nccl)\b")


def _translated(value: Any) -> Any:
    if isinstance(value, torch.device) and value.type == "cuda":
        return torch.device("npu", value.index)
    if isinstance(value, str) and (value == "cuda" or value.startswith("cuda:")):
        return "npu" + value[4:]
    return value


def _translated_backend(value: Any) -> Any:
    if not isinstance(value, str) or "://" in value:
        return _translated(value)
    return _CUDA_NAMES.sub(lambda name: "npu" if name[0] == "cuda" else "hccl", value)


def _redirect(owner: Any, name: str, translate: Callable[[Any], Any] = _translated) -> None:
    original = getattr(owner, name)

    @functools.wraps(original)
    def redirected(*args: Any, **kwargs: Any) -> Any:
        kwargs = {key: translate(value) for key, value in kwargs.items()}
        return original(*[translate(value) for value in args], **kwargs)

    setattr(owner, name, redirected)


def _redirect_torch_cuda() -> None:
    for cuda, npu in [
        (torch.cuda, _npu),
        (torch.cuda.memory, _npu.memory),
        (torch.cuda.random, _npu.random),
        (torch.cuda.streams, _npu.streams),
    ]:
        for name in npu.__all__:
            if hasattr(cuda, name):
                setattr(cuda, name, getattr(npu, name))
    torch.cuda.CUDAGraph = _npu.NPUGraph  # type: ignore[assignment, misc]
    for name in ("autocast", "GradScaler", "custom_fwd", "custom_bwd"):
        setattr(torch.cuda.amp, name, getattr(_npu.amp, name))
    _npu.utils._DEVICE_TYPES.add("cuda")
    torch.cuda.DoubleTensor = _npu.FloatTensor  # type: ignore[attr-defined, misc]
    torch.cuda.CUDAGraph = _npu.NPUGraph  # type: ignore[assignment, misc]


def _redirect_tensors() -> None:
    # Listed before they are wrapped: torch caches this set, and compares the originals with it.
    factories = {function.__name__ for function in torch.utils._device._device_constructors()}
    factories |= {name for name in dir(torch) if name.endswith("_like")}
    for name in factories | {"get_device_module", "normal", "set_default_device"}:
        if hasattr(torch, name):
            _redirect(torch, name)
    for name in "fftfreq", "rfftfreq":
        _redirect(torch.fft, name)
    _redirect(torch.UntypedStorage, "__new__")
    for name in dir(torch.Tensor):
        if name in ("pin_memory", "to") or name.startswith("new_"):
            _redirect(torch.Tensor, name)
    _redirect(torch.utils._device.DeviceContext, "__init__")
    _redirect(torch.nn.Module, "to")
    for owner in (torch.Tensor, torch.nn.Module):
        owner.cuda = _cuda_as_npu(owner.npu)  # type: ignore[union-attr, method-assign]
    torch.Tensor.is_cuda = torch.Tensor.is_npu  # type: ignore[attr-defined]


def _cuda_as_npu(npu: Callable[..., Any]) -> Any:
    def cuda(self: Any, device: Any = None, *args: Any, **kwargs: Any) -> Any:
        return npu(self, _translated(device), *args, **kwargs)

    return cuda


def _redirect_class(name: str) -> None:
    """For a class of torch's C++, whose methods cannot be replaced."""
    original = getattr(torch, name)

    class SameInstances(type(original)):  # type: ignore[misc]
        def __instancecheck__(cls, value: object) -> bool:
            return (
                isinstance(value, original) if cls is stand_in else super().__instancecheck__(value)
            )

        def __subclasscheck__(cls, other: type) -> bool:
            return (
                issubclass(other, original) if cls is stand_in else super().__subclasscheck__(other)
            )

        def __call__(cls, *args: Any, **kwargs: Any) -> Any:
            make = original if cls is stand_in else super().__call__
            keywords = {key: _translated(value) for key, value in kwargs.items()}
            return make(*map(_translated, args), **keywords)

    stand_in = SameInstances(name, (original,), {"__module__": "torch"})
    setattr(torch, name, stand_in)


def _restore_on_npu(storage: Any, location: str) -> Any:
    """Serves both `map_location="cuda"` and files that were saved from CUDA."""
    if not location.startswith("cuda"):
        return None
    return torch.serialization.default_restore_location(storage, _translated(location))


def _redirect_distributed() -> None:
    for owner in (dist, dist.distributed_c10d):
        _redirect(owner, "init_process_group", _translated_backend)
        _redirect(owner, "new_group", _translated_backend)
    # Not in distributed_c10d, where torch asks this before it names NCCL's own classes.
    dist.is_nccl_available = dist.is_hccl_available  # type: ignore[attr-defined]
    for owner in (dist, dist.device_mesh):
        _redirect(owner, "init_device_mesh")
    _redirect(dist.device_mesh.DeviceMesh, "__init__")
    _redirect(torch.nn.parallel.DistributedDataParallel, "__init__")
    _redirect(dist.ProcessGroup, "_get_backend")
    dist.ProcessGroupNCCL = ProcessGroupHCCL  # type: ignore[assignment, misc]
    when_imported(
        "torch.distributed.fsdp",
        lambda: _redirect(
            sys.modules["torch.distributed.fsdp"].FullyShardedDataParallel, "__init__"
        ),
    )


def _transfer() -> None:
    _backend.require()
    _redirect_torch_cuda()
    _redirect_tensors()
    _redirect_class("Event")
    _redirect_class("Generator")
    _redirect(torch.autocast, "__init__")
    _redirect(torch.amp.GradScaler, "__init__")
    torch.serialization.register_package(19, lambda storage: None, _restore_on_npu)  # CUDA is 20.
    if dist.is_available():
        _redirect_distributed()
    torch.jit._state.disable()  # TorchScript cannot compile the wrappers above.
    warnings.warn(
        "transfer_to_npu: cuda now means npu, nccl means hccl, and torch.jit.script is disabled",
        ImportWarning,
        stacklevel=2,
    )


_transfer()
