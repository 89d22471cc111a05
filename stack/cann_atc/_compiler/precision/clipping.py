"""Narrows constants. As on a card, a finite number that is too large becomes the greatest."""

from __future__ import annotations

import math
import weakref
from typing import Any

import ml_dtypes
import numpy as np

from ..._dtypes import FLOAT16, FLOAT32, MOST_FLOAT16
from ..graph import Constant

# Reading a large constant again for each gear would be slow.
_too_large: weakref.WeakKeyDictionary[Constant, bool] = weakref.WeakKeyDictionary()


def is_too_large(constant: Constant) -> bool:
    """Whether narrowing it to float16 clips an element."""
    if constant not in _too_large:
        _too_large[constant] = constant.dtype != FLOAT16 and (
            _beyond(constant.array(), FLOAT16) is not None
        )
    return _too_large[constant]


def narrowed(constant: Constant, dtype: Any, clips: bool) -> Constant:
    limit = _greatest(dtype) if clips else np.inf

    def clip(array: np.ndarray) -> np.ndarray:
        beyond = _beyond(array, dtype)
        if beyond is None:
            return array
        return np.where(beyond, np.copysign(limit, array.astype(FLOAT32)), array)

    return Constant.derive("narrowed", clip, [constant], dtype, constant.shape)


def unclipped(constant: Constant) -> Constant:
    """As float32, and equal to the float16 form wherever that is not clipped."""

    def round_the_rest(array: np.ndarray) -> np.ndarray:
        wide = array.astype(FLOAT32)
        return np.where(abs(wide) > MOST_FLOAT16, wide, wide.astype(FLOAT16))

    return Constant.derive("unclipped", round_the_rest, [constant], FLOAT32, constant.shape)


def clipped_number(number: float, clips: bool) -> float:
    is_clipped = MOST_FLOAT16 < abs(number) < np.inf
    return math.copysign(MOST_FLOAT16 if clips else math.inf, number) if is_clipped else number


def _greatest(dtype: Any) -> float:
    return float(ml_dtypes.finfo(dtype).max)


def _beyond(array: np.ndarray, dtype: Any) -> np.ndarray | None:
    """Where a finite element is past the type's range. None, with no copy made, if nowhere."""
    most = _greatest(dtype)
    if array.size == 0 or (-most <= float(array.min()) and float(array.max()) <= most):
        return None
    magnitudes = abs(array.astype(FLOAT32, copy=False))
    beyond = (magnitudes > most) & (magnitudes < np.inf)
    return beyond if beyond.any() else None
