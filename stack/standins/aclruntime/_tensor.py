"""An array that moves between the host and a device."""

from __future__ import annotations

import enum
from typing import Any

import numpy as np

from cann_atc._dtypes import FROM_ACL, TO_ACL

dtype = enum.IntEnum("dtype", {each.name: code for code, each in FROM_ACL.items()})  # type: ignore[misc]
_HOST = -1


class Tensor:
    def __init__(self, array: Any) -> None:
        self._array = np.asarray(array, order="C")
        if self._array.dtype not in TO_ACL:
            raise TypeError(f"Tensor: the array is {self._array.dtype}, which the NPU lacks")
        self.device = _HOST

    @property
    def shape(self) -> list[int]:
        return list(self._array.shape)

    @property
    def dtype(self) -> enum.IntEnum:
        return dtype(TO_ACL[self._array.dtype])

    def to_device(self, device_id: int) -> None:
        """Copies the data, so the caller may then change its array."""
        self._array = self._array.copy()
        self.device = device_id

    def to_host(self) -> None:
        self.device = _HOST

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self._array, dtype) if copy else np.asarray(self._array, dtype)
