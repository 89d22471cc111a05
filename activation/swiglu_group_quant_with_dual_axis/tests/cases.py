import math
import random

import torch
import torch.nn.functional as F

from tests.operators import _quant_formulas as plain
from tests.operators._contract import (
    FLOATS,
    HALVES,
    BadValues,
    Call,
    Operator,
    Workload,
    assert_close,
    random_counts,
)
from tests.operators._formats import (
    as_e8m0,
    assert_column_mx_close,
    assert_mx_close,
    dual_axis_mx_quantize,
    format_of,
)


def activation(x, clamp_limit=-1.0, alpha=1.0, bias=0.0):
    gate, up = x.float().chunk(2, -1)
    if clamp_limit != -1:
        gate, up = gate.clamp(max=clamp_limit), up.clamp(-clamp_limit, clamp_limit)
    return gate * torch.sigmoid(alpha * gate) * (up + bias if bias else up)


def reference(x, weight=None, group_index=None, *, dst_type=292, output_origin=False, **shape):
    u = origin = activation(x, **shape).to(x.dtype)
    if weight is not None:
        u = (origin.float() * weight.float().reshape(-1, 1)).to(x.dtype)
    results = dual_axis_mx_quantize(u, group_index, format_of(dst_type), 1, non_finite_code=0x7F)
    return *as_e8m0(results[:2]), *as_e8m0(results[2:]), origin if output_origin else x.new_empty(0)


def compare(call, got, want):
    of = format_of(want[0].dtype)
    assert_mx_close(got[:2], want[:2], of)
    assert_column_mx_close(got[2:4], want[2:4], of, call.args[2])
    assert_close(got[4], want[4])


def random_inputs():
    """(x, weight, group_index, options), which serve the gradient too."""
    shapes = [(random.randint(1, 150), 64 * random.randint(1, 5)) for _ in range(12)]
    for index, (rows, width) in enumerate([*shapes, (35, 8256), (70, 192)]):
        x = (3 * torch.randn(rows, width)).to(random.choice(HALVES))
        if index % 4 == 2:
            x[0, 3] = math.nan
        ends = random_counts(rows, random.randint(1, 5)).cumsum(0) if index % 3 != 1 else None
        weight = torch.randn(rows).to(random.choice(FLOATS)) if index % 3 == 0 else None
        options = random.choice([{}, {"clamp_limit": 2.0}]) | random.choice(
            [{}, {"alpha": 1.702, "bias": 1.0}]
        )
        yield x, weight, ends, options


def samples():
    for x, weight, ends, options in random_inputs():
        if weight is not None and random.random() < 0.5:
            weight = weight[:, None]
        options.update(
            dst_type=random.choice([35, 36, 291, 292]), output_origin=random.random() < 0.5
        )
        yield Call(x, weight, ends, **options)


WRONG_OPTIONS = [
    ("quant_mode", 5),
    ("dst_type", 24),
    ("dst_type", 40),
    ("clamp_limit", 0.0),
    ("alpha", 0.0),
    ("bias", math.inf),
]


def bad_inputs():
    x, weight, ends = torch.ones(4, 64).half(), torch.ones(4), torch.tensor([1, 4])
    for wrong in x[:, :32], x[None], x[:0]:
        yield Call(wrong), "x has shape"
    yield Call(x.float()), "x has dtype"
    yield Call(x, weight), "weight needs group_index"
    yield Call(x, weight[:3], ends), "weight has shape"
    yield Call(x, weight.double(), ends), "weight has dtype"
    yield Call(x, None, ends.int()), "group_index has dtype"
    yield Call(x, None, ends[:0]), "group_index has shape"
    yield BadValues(x, None, ends.flip(0)), r"group_index\[1\] is 1"
    yield BadValues(x, None, ends - 1), "group_index ends at 3"
    for name, value in WRONG_OPTIONS:
        yield Call(x, **{name: value}), name


def make(rows):
    """Eight groups of whole blocks, which spares the peer any loop over them."""
    return Call(
        torch.randn(rows, 8192).bfloat16(), torch.rand(rows), torch.arange(1, 9) * (rows // 8)
    )


def formula(x, weight, group_index):
    gate, up = x.float().chunk(2, -1)
    u = ((F.silu(gate) * up).to(x.dtype) * weight[:, None]).to(x.dtype)
    return *plain.mx_fp8(u), *plain.mx_fp8(u, dim=-2)


NAME = "swiglu_group_quant_with_dual_axis"
OPERATORS = [
    Operator(
        NAME, reference, samples, bad_inputs, compare, workloads=[Workload(NAME, make, formula)]
    )
]
