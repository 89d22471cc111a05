"""Helpers of torch_npu's unit tests."""

from __future__ import annotations

import functools
import os
import unittest
from collections.abc import Callable, Sequence
from typing import Any

import torch

from soft_npu import _npu
from soft_npu._missing import missing_attribute


class _SkipUnless:
    """Asks when the test runs, so that importing its file does not start the device."""

    def __init__(self, is_met: Callable[[], bool], reason: str) -> None:
        self._is_met, self._reason = is_met, reason

    def __call__(self, test: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(test)
        def guarded(*args: Any, **kwargs: Any) -> Any:
            if not self._is_met():
                raise unittest.SkipTest(self._reason)
            return test(*args, **kwargs)

        return guarded


class SupportedDevices(_SkipUnless):
    """Skips a test unless the device's name starts with one of these."""

    def __init__(self, supported_devices: Sequence[str]) -> None:
        names = tuple(supported_devices)
        super().__init__(lambda: _npu.get_device_name().startswith(names), f"needs one of {names}")


class SkipIfNotGteCANNVersion(_SkipUnless):
    """Skips a test if CANN is older."""

    def __init__(self, base_version: str, module: str = "CANN") -> None:
        is_met = functools.partial(_npu.utils._is_gte_cann_version, base_version, module)
        super().__init__(is_met, f"needs {module} {base_version} or later")


def get_npu_device() -> str:
    return f"npu:{os.environ.get('SET_NPU_DEVICE', '0')}"


def create_common_tensor(
    item: Sequence[Any], minValue: float, maxValue: float, device: Any = None
) -> tuple[torch.Tensor, torch.Tensor]:
    """Uniform values on the CPU and on the NPU. `item` is NumPy dtype, format (unused), shape."""
    import numpy

    dtype, _, shape = item
    values = torch.from_numpy(numpy.random.uniform(minValue, maxValue, shape).astype(dtype))
    return values, values.to(device or get_npu_device())


def create_dtype_tensor(
    shape: Sequence[int],
    dtype: torch.dtype,
    npu_format: int = -1,
    min_value: int = -5,
    max_value: int = 5,
    no_zero: bool = False,
    device: Any = None,
) -> tuple[torch.Tensor, torch.Tensor]:
    """Any dtype but bool, float16 and float32 gives int32. `npu_format` is unused."""
    import numpy

    drawn: numpy.ndarray
    if dtype in (torch.float16, torch.float32):
        drawn = numpy.random.uniform(min_value, max_value, shape)
    else:
        bounds = (0, 2) if dtype == torch.bool else (min_value, max_value + 1)
        drawn = numpy.random.randint(*bounds, shape)
        dtype = torch.bool if dtype == torch.bool else torch.int32
    values = torch.as_tensor(drawn).to(dtype)
    if no_zero:
        values[values == 0] = 1
    return values, values.to(device or get_npu_device())


__getattr__ = missing_attribute(__name__)
