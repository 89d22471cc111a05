import random

import torch

from tests.operators import _quant_formulas as plain
from tests.operators._contract import FLOATS, BadValues, Call, Operator, Workload, random_counts
from tests.operators._folders import cases_of
from tests.operators._formats import (
    E4M3,
    format_of,
    grouped_mx_quantize,
    random_mx_options,
    wide_ranging,
)


def reference(
    x, group_index, *, round_mode="rint", dst_type=23, blocksize=32, scale_alg=0, dst_type_max=0.0
):
    options = {"rounding": round_mode, "dst_type_max": dst_type_max}
    return grouped_mx_quantize(x, group_index, format_of(dst_type), scale_alg, **options)


def samples():
    for options in random_mx_options():
        rows, width = random.randint(1, 200), 2 * random.randint(1, 40)
        ends = random_counts(random.choice([rows, rows // 2]), random.randint(1, 5)).cumsum(0)
        yield Call(wide_ranging(rows, width, dtype=random.choice(FLOATS)), ends.int(), **options)
    yield Call(torch.ones(0, 3).half(), torch.zeros(2).int())
    yield Call(wide_ranging(300, 333, dtype=torch.bfloat16), torch.tensor([1, 130, 130, 300]))


def bad_inputs():
    x, ends = torch.ones(4, 64).half(), torch.tensor([1, 4]).int()
    yield Call(x[None], ends), "x has shape"
    yield Call(x.int(), ends), "x has dtype int32"
    yield Call(x, ends.float()), "group_index has dtype"
    yield Call(x, ends[None]), "group_index has shape"
    yield BadValues(x, ends.flip(0)), r"group_index\[1\] is 1"
    for name, value in {
        "round_mode": "floor",
        "scale_alg": 2,
        "dst_type": 290,
        "blocksize": 64,
    }.items():
        yield Call(x, ends, **{name: value}), name


def make(rows):
    x, ends = cases_of("grouped_dynamic_mx_quant_with_dual_axis").make(rows).args
    return Call(x, ends.int(), dst_type=E4M3.code, scale_alg=1)


NAME = "npu_grouped_dynamic_mx_quant"
WORKLOAD = Workload(NAME, make, lambda x, group_index, **_: plain.mx_fp8(x, dim=-2))
OPERATORS = [Operator(NAME, reference, samples, bad_inputs, workloads=[WORKLOAD])]
