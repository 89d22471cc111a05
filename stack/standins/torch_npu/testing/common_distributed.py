"""Helpers for tests that need several devices."""

from __future__ import annotations

from soft_npu import _npu
from soft_npu._missing import missing_attribute

from .common_utils import _SkipUnless


def skipIfUnsupportMultiNPU(npu_number_needed: int) -> _SkipUnless:
    """Skips a test if there are fewer devices."""
    reason = f"needs {npu_number_needed} devices"
    return _SkipUnless(lambda: _npu.device_count() >= npu_number_needed, reason)


__getattr__ = missing_attribute(__name__)
