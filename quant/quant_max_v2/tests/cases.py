import itertools
import random

import torch

from tests.operators import _quant_formulas as plain
from tests.operators._contract import (
    FLOATS,
    BadValues,
    Call,
    Operator,
    Workload,
    assert_close,
    random_counts,
    random_shape,
)
from tests.operators._formats import (
    E4M3,
    E5M2,
    FP8,
    HIFLOAT8,
    format_of,
    wide_ranging,
)


def reference(x, scale=None, group_list=None, *, round_mode, dst_type, dst_type_max=15.0):
    to = format_of(dst_type)
    top = torch.tensor(dst_type_max if to is HIFLOAT8 else to.largest)
    groups = x.float().tensor_split([] if group_list is None else group_list[:-1].tolist())
    amax = torch.stack([g.abs().max() if g.numel() else torch.zeros(()) for g in groups])
    factors = torch.where(amax == 0, 0, top / amax) if scale is None else scale
    y = to.store(torch.cat([to.encode(g * factor) for g, factor in zip(groups, factors)]))
    return y, amax / top if scale is None else amax[:0], amax.to(x.dtype)


def compare(call, got, want):
    for ours, expected in zip(got, want):
        assert_close(ours, expected, steps=0)


def sample(x, to, given):
    count = random.randint(1, 6)
    ends = random_counts(len(x), count).cumsum(0) if count > 1 else None
    mode = "round" if to is HIFLOAT8 else "rint"
    scale = 20 * torch.randn(count) if given else None
    return Call(
        x, scale, ends, round_mode=mode, dst_type=to.acl, dst_type_max=random.choice([15.0, 224.0])
    )


def samples():
    for dtype, to, given in itertools.product(FLOATS, (*FP8, HIFLOAT8), (False, True)):
        shape = [random.randint(1, 40), *random_shape(0, 2), random.randint(1, 90)]
        x = (
            wide_ranging(*shape, dtype=dtype)
            if random.random() < 0.5
            else torch.randn(shape).to(dtype)
        )
        yield sample(x, to, given)
    for shape, given in itertools.product(([0, 4], [5, 0], [37, 2801], [20000, 3]), (False, True)):
        yield sample(torch.randn(shape).bfloat16(), E4M3, given)
    yield sample(torch.zeros(4, 8), E5M2, False)


def bad_inputs():
    x, ends, fp8 = torch.ones(4, 8), torch.tensor([1, 4]), {"round_mode": "rint", "dst_type": 36}
    yield Call(x[0], **fp8), "x has shape"
    yield Call(x.int(), **fp8), "x has dtype"
    yield Call(x, x[0, :2], **fp8), "scale has shape"
    yield Call(x, x[0, :1].half(), **fp8), "scale has dtype"
    yield Call(x, None, ends.int(), **fp8), "group_list has dtype"
    for count in 0, 385:
        yield Call(x, None, torch.full([count], 4), **fp8), "group_list has shape"
    yield BadValues(x, None, ends.flip(0), **fp8), r"group_list\[1\] is 1"
    yield BadValues(x, None, ends - 1, **fp8), "group_list ends at 3"
    yield Call(x, round_mode="hybrid", dst_type=34), "'hybrid' is not implemented"
    for name, value in {"round_mode": "round", "dst_type": 24, "dst_type_max": 4e4}.items():
        yield Call(x, **fp8 | {name: value}), name


def make(rows, scale=None):
    ends = torch.arange(1, 9) * (rows // 8)
    return Call(torch.randn(rows, 4096).bfloat16(), scale, ends, round_mode="rint", dst_type=36)


def formula(x, scale, group_list, **_):
    groups = x.view(len(group_list), -1)
    amax = groups.abs().amax(1)
    if scale is None:
        return (groups * (448 / amax.float())[:, None]).to(plain.E4M3), amax.float() / 448, amax
    return (groups * scale[:, None]).clamp(-448, 448).to(plain.E4M3), amax


NAME = "quant_max"
WORKLOADS = [
    Workload(NAME, make, formula),
    Workload(f"{NAME} given scale", lambda rows: make(rows, torch.full([8], 64.0)), formula),
]
OPERATORS = [Operator(NAME, reference, samples, bad_inputs, compare, workloads=WORKLOADS)]
