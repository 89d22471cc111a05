from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from torch import Tensor

from cann_ops_nn.op_builder.sharding import SUMMED, Split


def _table_cuts(x: Tensor, cut: int, **tables: Tensor) -> dict[str, int | None]:
    """A table that is broadcast along the cut stays whole."""
    dims = {name: cut - x.dim() + table.dim() for name, table in tables.items()}
    return {
        name: dim if dim >= 0 and tables[name].shape[dim] != 1 else None
        for name, dim in dims.items()
    }


def npu_rotary_mul(input: Tensor, r1: Tensor, r2: Tensor, **_: Any) -> Iterator[Split]:
    for cut in range(input.dim() - 1):
        yield Split({"input": cut, **_table_cuts(input, cut, r1=r1, r2=r2)}, [cut])


def npu_rotary_mul_backward(grad: Tensor, r1: Tensor, r2: Tensor, **others: Any) -> Iterator[Split]:
    tensors = ["input", "grad"] if "input" in others else ["grad"]
    for cut in range(grad.dim() - 1):
        tables = _table_cuts(grad, cut, r1=r1, r2=r2)
        grads = [SUMMED if dim is None else dim for dim in tables.values()]
        yield Split({**dict.fromkeys(tensors, cut), **tables}, [cut, *grads])


_npu_rotary_mul_input_grad = npu_rotary_mul_backward
