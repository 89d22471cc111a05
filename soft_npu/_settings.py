"""What the environment says about the devices. Needs no torch."""

from __future__ import annotations

import ctypes
import functools
import os
import re

from cann_toolkit import _paths

_UNITS = {"": 1, "b": 1}
for _power, _prefix in enumerate("kmgt", start=1):
    _UNITS[_prefix] = _UNITS[f"{_prefix}ib"] = 1024**_power
    _UNITS[f"{_prefix}b"] = 1000**_power


def switched_off() -> str | None:
    """The setting that leaves no device, if one does so without the runtime being asked."""
    if os.environ.get("ASCEND_RT_VISIBLE_DEVICES") == "":
        return "ASCEND_RT_VISIBLE_DEVICES is empty"
    if os.environ.get("SOFT_NPU_DEVICE_COUNT") == "0":
        return "SOFT_NPU_DEVICE_COUNT is 0"
    return None


def capacity() -> int:
    """The bytes of each device."""
    text = os.environ.get("SOFT_NPU_MEMORY_LIMIT", "").strip()
    if not text:
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    match = re.fullmatch(r"(\d{1,20}(?:\.\d+)?) *([a-z]*)", text.lower())
    size = int(float(match[1]) * _UNITS.get(match[2], 0)) if match else 0
    if not 0 < size < 2**62:
        raise ValueError(f"SOFT_NPU_MEMORY_LIMIT is {text!r}, but must be a size such as 2GiB")
    return size


@functools.cache
def _runtime() -> ctypes.CDLL:
    runtime = ctypes.CDLL(str(_paths.library("ascendcl")))
    runtime.aclrtGetSocName.restype = runtime.aclGetRecentErrMsg.restype = ctypes.c_char_p
    return runtime


def device_count() -> int:
    count = ctypes.c_uint32()
    if _runtime().aclrtGetDeviceCount(ctypes.byref(count)) != 0:
        raise ValueError(_runtime().aclGetRecentErrMsg().decode(errors="replace"))
    return count.value


def soc_name() -> str:
    return _runtime().aclrtGetSocName().decode(errors="replace")
