"""Five standard aclnn functions on large tensors, against eager torch. Ours include both phases."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import torch
import torch.nn.functional as F

from benchmarks import _section
from benchmarks._figures import Row
from benchmarks._measure import THREADS, make_malloc_keep_memory, take_turns
from tests.standard_functions.calling import call, device

_SECONDS = 1.0
_ROWS = _COLUMNS = 4096
_PRODUCT_SIZE = 1024


def _rows(dtype: torch.dtype, options: _section.Options) -> Iterator[Row]:
    x, y, out = (torch.randn(_ROWS, _COLUMNS).to(dtype) for _ in range(3))
    a, b, product = (torch.randn(_PRODUCT_SIZE, _PRODUCT_SIZE).to(dtype) for _ in range(3))
    norm = (x, [_COLUMNS], y[0], y[1], 1e-5)
    other = torch.float16 if dtype == torch.float32 else torch.float32
    cast = out.to(other)
    # Each function's arguments, the one that gets the result, and torch's call.
    calls = {
        "Add": ((x, y, 1, out), out, partial(torch.add, x, y)),
        "Softmax": ((x, -1, out), out, partial(torch.softmax, x, -1)),
        "LayerNorm": ((*norm, out, None, None), out, partial(F.layer_norm, *norm)),
        "Cast": ((x, other, cast), cast, partial(x.to, other)),
        "Matmul": ((a, b, product, 0), product, partial(torch.matmul, a, b)),
    }
    for name, (arguments, result, peer) in calls.items():
        label = f"aclnn{name}, {str(dtype).removeprefix('torch.')}"
        if options.wants(label):
            contenders = {"ours": partial(call, name, *arguments), "eager": peer}
            turns = take_turns(contenders, _SECONDS * options.patience)
            torch.testing.assert_close(result, peer(), rtol=2e-2, atol=1e-2)
            yield {"table": "standard-functions", "label": label, "turns": turns}


def measure(options: _section.Options) -> Iterator[Row]:
    torch.set_num_threads(THREADS)
    torch.manual_seed(0)
    make_malloc_keep_memory()
    with device():
        for dtype in (torch.float32, torch.bfloat16):
            yield from _rows(dtype, options)


if __name__ == "__main__":
    _section.main(measure, __doc__)
