import random

import torch

from tests.operators import _quant_formulas as plain
from tests.operators._contract import HALVES, BadValues, Call, Operator, Workload, random_counts
from tests.operators._formats import FP8, format_of, grouped_mx_quantize, mx_quantize, wide_ranging


def reference(x, group_index, *, round_mode="rint", scale_alg=1, dst_type=24, dst_type_max=0):
    to = format_of(dst_type)
    y1, scale1 = mx_quantize(x, to, 1, signed_zero_block=False)
    y1.view(torch.uint8)[group_index[-1] :] = scale1[group_index[-1] :] = 0
    return y1, scale1, *grouped_mx_quantize(x, group_index, to, 1, signed_zero_block=False)


def samples():
    for dtype in HALVES:
        shapes = [(random.randint(1, 200), 64 * random.randint(1, 3)) for _ in range(4)]
        for rows, width in [*shapes, (0, 64), (35, 4160)]:
            ends = random_counts(random.choice([rows, rows // 2]), random.randint(1, 5)).cumsum(0)
            yield Call(
                wide_ranging(rows, width, dtype=dtype), ends, dst_type=random.choice(FP8).dtype
            )


def bad_inputs():
    x, ends = torch.ones(4, 64).half(), torch.tensor([1, 4])
    yield Call(x[:, :32], ends), "x has shape.*multiple of 64"
    yield Call(x[None], ends), "x has shape"
    yield Call(x.float(), ends), "x has dtype float32"
    yield Call(x, ends.int()), "group_index has dtype"
    yield Call(x, ends[:0]), "group_index has shape"
    for wrong in [0, -1], [3, 2], [1, 5]:
        yield BadValues(x, torch.tensor(wrong)), r"group_index\[1\] is"
    for name, value in {
        "round_mode": "floor",
        "scale_alg": 0,
        "dst_type": 292,
        "dst_type_max": 6,
    }.items():
        yield Call(x, ends, **{name: value}), name


def make(rows):
    """Eight groups of whole blocks, which spares the peer any loop over them."""
    return Call(torch.randn(rows, 4096).bfloat16(), torch.arange(1, 9) * (rows // 8))


def formula(x, group_index):
    return *plain.mx_fp8(x), *plain.mx_fp8(x, dim=-2)


NAME = "grouped_dynamic_mx_quant_with_dual_axis"
OPERATORS = [
    Operator(NAME, reference, samples, bad_inputs, workloads=[Workload(NAME, make, formula)])
]
