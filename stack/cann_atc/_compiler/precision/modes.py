"""What each value of --precision_mode and --precision_mode_v2 means."""

from __future__ import annotations

import enum
from typing import Any, NamedTuple

from ..._dtypes import BFLOAT16, FLOAT16


class Storage(enum.Enum):
    OWN = enum.auto()  # The model's type.
    NARROW = enum.auto()  # The mode's 16-bit type.
    WIDE = enum.auto()  # float32.
    FOLLOW = enum.auto()  # NARROW if the node's first input is narrow; otherwise OWN.


class Precision(NamedTuple):
    summary: str
    narrow: Any = None  # The type that matrix operators read.
    products: Storage = Storage.OWN  # How their results are stored.
    others: Storage = Storage.OWN  # How every other node reads and writes.
    narrows_bfloat16: bool = False  # A float32 tensor is always open to narrowing.
    watched: bool = False  # A run that an overflow spoils is an error.
    clips: bool = True  # A constant that is too large becomes the greatest number, not infinity.


def _mixed(dtype: Any) -> Precision:
    summary = f"{dtype} for matrix operators and the simple nodes after them, float32 for the rest"
    return Precision(summary, dtype, Storage.NARROW, Storage.FOLLOW, narrows_bfloat16=True)


_ORIGIN = Precision("the model's own types")
_FLOAT16 = Precision(
    "weights and tensors are stored as float16, as on a card, and can overflow; sums are float32",
    FLOAT16,
    Storage.NARROW,
    Storage.NARROW,
    narrows_bfloat16=True,
)
_FLOAT32 = Precision(
    "matrix operators read float16 and write float32, and the rest is float32",
    FLOAT16,
    Storage.WIDE,
    Storage.WIDE,
    narrows_bfloat16=True,
)
_MATRIX_FLOAT16 = Precision(
    "float16 for matrix operators, float32 for the rest", FLOAT16, Storage.NARROW
)

DEFAULT = _FLOAT16._replace(
    summary="weights and tensors are stored as float16, as on a card; a run that an overflow "
    "spoils will fail",
    watched=True,
)
MODES = {
    "force_fp16": _FLOAT16,
    "force_fp32": _FLOAT32,
    "cube_fp16in_fp32out": _FLOAT32,
    "must_keep_origin_dtype": _ORIGIN,
    "allow_fp32_to_fp16": _MATRIX_FLOAT16,
    "allow_fp32_to_bf16": _ORIGIN,  # It narrows only an operator that the chip lacks in float32.
    "allow_mix_precision": _mixed(FLOAT16),
    "allow_mix_precision_fp16": _mixed(FLOAT16),
    "allow_mix_precision_bf16": _mixed(BFLOAT16),
}
MODES_V2 = {
    "fp16": _FLOAT16,
    "origin": _ORIGIN,
    "cube_fp16in_fp32out": _FLOAT32,
    "mixed_float16": _mixed(FLOAT16),
    "mixed_bfloat16": _mixed(BFLOAT16),
}
