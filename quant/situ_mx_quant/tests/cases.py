import math
import random

import torch

from tests.operators import _quant_formulas as plain
from tests.operators._contract import HALVES, Call, Operator, Workload, random_shape
from tests.operators._formats import FP8, as_e8m0, assert_mx_close, format_of, mx_quantize


def reference(x, beta=1.0, linear_beta=0.0, activate_left=False, dst_type=36, round_mode="rint"):
    v = plain.situ(x, beta, linear_beta, activate_left).to(x.dtype)
    return as_e8m0(mx_quantize(v, format_of(dst_type)))


def compare(call, got, want):
    assert_mx_close(got, want, format_of(want[0].dtype))


def samples():
    for dtype in HALVES:
        shapes = [[*random_shape(), 2 * random.randint(1, 150)] for _ in range(4)]
        for shape in [*shapes, [70, 1536], [2, 20002]]:
            options = random.choice([1.0, 4.0]), random.choice([0.0, 25.0]), random.random() < 0.5
            yield Call((3 * torch.randn(shape)).to(dtype), *options, random.choice(FP8).acl)
        special = torch.tensor([0.0, -0.0, 1.0, 6e4, math.inf, -math.inf, math.nan])
        x = torch.cartesian_prod(special, special).repeat_interleave(3, -1).to(dtype)
        yield from (Call(x, 4.0, linear_beta) for linear_beta in (0.0, 2.0))
    yield Call(torch.ones(2).half())


def bad_inputs():
    x = torch.ones(4, 8).half()
    yield Call(x[:, :7]), "x has shape.*even"
    yield Call(x[:0]), "x has.*empty"
    yield Call(x.view(1, 1, 1, 1, 1, 1, 4, 8)), "x has"
    yield Call(x.float()), "x has dtype float32"
    yield Call(x, round_mode="floor"), "round_mode"
    yield from ((Call(x, beta), "beta") for beta in (0.0, -1.0, math.nan))
    yield from ((Call(x, dst_type=code), "dst_type") for code in (24, 292, 40))


def formula(x):
    return plain.mx_fp8(plain.situ(x, 1.0, 0.0, False).to(x.dtype), scale_alg=0)


WORKLOAD = Workload("situ_mx_quant", lambda rows: Call(torch.randn(rows, 8192).bfloat16()), formula)
OPERATORS = [
    Operator("situ_mx_quant", reference, samples, bad_inputs, compare, workloads=[WORKLOAD])
]
