"""Counting, choosing and describing devices."""

from __future__ import annotations

import operator
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, Union
from uuid import UUID

import torch

from .. import _backend, _settings
from .._missing import missing_attribute

__all__ = [
    "can_device_access_peer",
    "current_device",
    "device",
    "device_count",
    "device_of",
    "get_device_capability",
    "get_device_name",
    "get_device_properties",
    "init",
    "is_available",
    "is_initialized",
    "set_device",
    "synchronize",
]

_DEVICE_TYPES = {"npu"}  # transfer_to_npu adds "cuda".
_DYNAMO_KEEPS_WAITS = torch.__version__ >= "2.13"
_deferred: list[Callable[[], object]] = []
_F = TypeVar("_F")
_Device = Union[int, str, torch.device, None]


@dataclass(frozen=True)
class _DeviceProperties:
    name: str
    total_memory: int
    cube_core_num: int
    vector_core_num: int
    L2_cache_size: int
    uuid: UUID
    gcnArchName: str  # Inductor keys its cache by this, once torch.cuda means the NPU.
    # CUDA's fields, which have no meaning here. The capability is too low for torch to try Triton.
    major: int = 0
    minor: int = 0
    multi_processor_count: int = 0
    warp_size: int = 0


def _constant_when_compiled(function: _F) -> _F:
    """`torch.compiler.assume_constant_result`, without its import of dynamo."""
    function._dynamo_marked_constant = True  # type: ignore[attr-defined]
    return function


@_constant_when_compiled
def device_count() -> int:
    return _backend.call("device_count") if _backend.is_registered() else 0


def is_available() -> bool:
    return device_count() > 0


def init() -> None:
    _backend.initialize()
    while _deferred:
        _deferred.pop(0)()


def _lazy_call(function: Callable[[], object]) -> None:
    """Calls it now if the device is in use, and otherwise when it comes into use."""
    _deferred.append(function)
    if is_initialized():
        init()


def _is_in_bad_fork() -> bool:
    return _backend.is_registered() and _backend.call("in_bad_fork")


def is_initialized() -> bool:
    return _backend.is_registered() and _backend.call("is_initialized") and not _is_in_bad_fork()


def current_device() -> int:
    if torch.compiler.is_dynamo_compiling():
        return torch.accelerator.current_device_index()  # Dynamo guards on this one.
    init()
    return _backend.call("current_device")


def _get_device_index(device: _Device, optional: bool = True, allow_cpu: bool = False) -> int:
    """The index that `device` names, unchecked. None and plain "npu" name the current device."""
    _backend.require()
    if isinstance(device, str):
        device = torch.device(device)
    if isinstance(device, torch.device):
        if allow_cpu and device.type == "cpu":
            return -1
        if device.type not in _DEVICE_TYPES:
            raise ValueError(f"Expected an npu device, but got: {device}")
        device = device.index
    if device is None:
        return _backend.call("current_device")
    try:
        return operator.index(device)
    except TypeError:
        raise TypeError(f"device must be an int, str or torch.device, not {device!r}") from None


def _existing_index(device: _Device) -> int:
    index, count = _get_device_index(device), device_count()
    if not 0 <= index < count:
        raise RuntimeError(f"invalid device npu:{index}: the device count is {count}")
    return index


def _existing_device(device: _Device) -> torch.device:
    index = _existing_index(device)
    return torch.device("npu", index)


def set_device(device: _Device) -> None:
    """Makes `device` this thread's current one. A negative index does nothing."""
    if _get_device_index(device) >= 0:
        torch._C._accelerator_setDeviceIndex(_existing_index(device))


class device:
    """Makes a device current inside a `with` block. A negative index does nothing."""

    def __init__(self, device: _Device) -> None:
        self.idx = _get_device_index(device)
        self.prev_idx = -1

    def __enter__(self) -> None:
        self.prev_idx = current_device() if self.idx >= 0 else -1
        set_device(self.idx)

    def __exit__(self, *error: object) -> None:
        set_device(self.prev_idx)


class device_of(device):
    """Makes the device of a tensor or storage current, if that is an NPU."""

    def __init__(self, obj: Any) -> None:
        super().__init__(obj.device if obj.device.type == "npu" else -1)


def synchronize(device: _Device = None) -> None:
    if not torch.compiler.is_dynamo_compiling():
        _backend.call_or_raise("synchronize", _existing_index(device))
    elif _DYNAMO_KEEPS_WAITS:
        # Dynamo takes a device with no index to be device 0, and refuses None.
        index = device if device is None or isinstance(device, int) else torch.device(device).index
        index = current_device() if index is None else index
        torch.accelerator.synchronize(torch.device("npu", index))


def get_device_properties(device: _Device = None) -> _DeviceProperties:
    name = get_device_name(device)
    index, chip = _existing_index(device), _settings.chip()
    return _DeviceProperties(
        name=name,
        total_memory=_backend.call("capacity"),
        cube_core_num=chip.cubeCores,
        vector_core_num=chip.vectorCores,
        L2_cache_size=chip.l2MiB << 20,
        uuid=UUID(int=index + 1),
        gcnArchName=name,
    )


def get_device_capability(device: _Device = None) -> tuple[int, int] | None:
    """An NPU has none. TORCH_NPU_DEVICE_CAPABILITY gives one, for code that expects CUDA."""
    setting = os.environ.get("TORCH_NPU_DEVICE_CAPABILITY")
    if not setting:
        return None
    major, _, minor = setting.strip().partition(".")
    if not (major.isdecimal() and minor.isdecimal()):
        raise ValueError(f"TORCH_NPU_DEVICE_CAPABILITY is {setting!r}, but must be like 8.0")
    return int(major), int(minor)


@_constant_when_compiled
def get_device_name(device: _Device = None) -> str:
    _backend.require()
    name = _settings.soc_name()  # First, since a bad name also leaves no device.
    _existing_index(device)
    return name


def can_device_access_peer(device: _Device, peer_device: _Device) -> bool:
    return _existing_index(device) != _existing_index(peer_device)


def get_cann_version(module: str = "CANN") -> str:
    """The release of CANN whose interface the toolkit follows."""
    return "9.1.0"


def _is_gte_cann_version(version: str, module: str = "CANN") -> bool:
    def release(text: str) -> list[int]:
        # A candidate, such as 8.1.RC1, comes before its release, 8.1.0.
        match = re.match(r"(\d+)\.(\d+)(?:\.(\d+))?", text)
        if match is None:
            raise ValueError(f"version is {text!r}, but must be like 8.1.0 or 8.1.RC1")
        return [int(part) for part in match.groups("-1")]

    return release(get_cann_version(module)) >= release(version)


__getattr__ = missing_attribute("torch.npu.utils")
