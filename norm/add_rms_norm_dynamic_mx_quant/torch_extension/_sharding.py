from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from torch import Tensor

from cann_ops_nn.op_builder.sharding import Split, row_splits


def add_rms_norm_dynamic_quant(x1: Tensor, **_: Any) -> Iterator[Split]:
    return row_splits(["x1", "x2", "x3"], x1, results=4)
