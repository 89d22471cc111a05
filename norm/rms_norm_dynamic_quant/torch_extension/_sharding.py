from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from torch import Tensor

from cann_ops_nn._quantized import row_splits
from cann_ops_nn._sharding import Split


def rms_norm_dynamic_quant(x: Tensor, **_: Any) -> Iterator[Split]:
    return row_splits(["x"], x)
