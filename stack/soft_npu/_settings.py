"""What the environment says about the devices. Needs no torch."""

from __future__ import annotations

import ctypes
import os

from cann_toolkit import _acl


def switched_off() -> str | None:
    """The setting that leaves no device, if one does so without the runtime being asked."""
    if os.environ.get("ASCEND_RT_VISIBLE_DEVICES") == "":
        return "ASCEND_RT_VISIBLE_DEVICES is empty"
    if os.environ.get("SOFT_NPU_DEVICE_COUNT") == "0":
        return "SOFT_NPU_DEVICE_COUNT is 0"
    return None


def capacity() -> int:
    """The bytes of each device."""
    if size := _acl.library().softNpuGetDeviceCapacity():
        return size
    raise ValueError(_acl.recent_error())


def device_count() -> int:
    count = ctypes.c_uint32()
    if _acl.library().aclrtGetDeviceCount(ctypes.byref(count)) != 0:
        raise ValueError(_acl.recent_error())
    return count.value


class Chip(ctypes.Structure):
    """A family of chips, as in soft_npu/hardware.h."""

    _FIGURES = "generation vectorCores cubeCores unifiedKiB l1KiB l0aKiB l0bKiB l0cKiB l2MiB"
    _fields_ = (("name", ctypes.c_char_p), *((name, ctypes.c_uint32) for name in _FIGURES.split()))


def chip() -> Chip:
    if address := _acl.library().softNpuGetChip():
        return Chip.from_address(address)
    raise ValueError(_acl.recent_error())


def soc_name() -> str:
    if name := _acl.library().aclrtGetSocName():
        return name.decode(errors="replace")
    raise ValueError(_acl.recent_error())
