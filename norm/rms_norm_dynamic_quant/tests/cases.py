import math
import random

import torch

from tests.operators import _quant_formulas as plain
from tests.operators._contract import HALVES, Call, Operator, Workload, random_shape
from tests.operators._formats import compare_int8_rows, to_integer


def normalized(x, gamma, epsilon=1e-6):
    x = x.float()
    return x * torch.rsqrt((x * x).mean(-1, keepdim=True) + epsilon) * gamma


def reference(x, gamma, smooth_scales=None, beta=None, epsilon=1e-6, dst_type=2):
    v = normalized(x, gamma, epsilon)
    if beta is not None:
        v = v + beta
    if smooth_scales is not None:
        v = v * smooth_scales
    steps = torch.tensor(127.0) / v.abs().amax(-1)
    return to_integer(v * steps[..., None]), 1 / steps


def samples():
    for dtype in HALVES:
        shapes = [[*random_shape(1), random.randint(1, 150)] for _ in range(5)]
        for shape in [*shapes, [70, 1536], [2, 40001]]:
            gamma, smooth, beta = torch.randn(3, shape[-1]).to(dtype)
            optional = random.choice([None, smooth]), random.choice([None, beta])
            yield Call(
                torch.randn(shape).to(dtype),
                gamma,
                *optional,
                random.choice([1e-6, 0.5]),
                random.choice([2, 258, torch.int8]),
            )
    # Rows of zeros, with NaN, with infinity, and whose squares overflow; then an infinite gamma.
    x = torch.tensor([[0, 0, 0], [1, math.nan, 1], [1, 1, math.inf], [1e30, 1, 2], [1, 2, 3]])
    for gamma in [1, 2, 3], [1, math.inf, 3]:
        yield Call(x.bfloat16(), torch.tensor(gamma).bfloat16())
    yield Call(torch.ones(3, 1).half(), torch.ones(1).half())


def bad_inputs():
    x, gamma = torch.ones(4, 8).half(), torch.ones(8).half()
    yield Call(x.float(), gamma.float()), "x has dtype float32"
    yield Call(x[0], gamma), "x has shape"
    yield Call(x[:0], gamma), "x has.*empty"
    yield Call(x, gamma[:7]), "gamma has shape"
    yield Call(x, gamma, gamma.bfloat16()), "smooth_scales has dtype"
    yield Call(x, gamma, None, gamma[None]), "beta has shape"
    yield from ((Call(x, gamma, epsilon=e), "epsilon") for e in (0.0, 1e-60, math.nan))
    yield Call(x, gamma, dst_type=29), "dst_type"


NAME = "rms_norm_dynamic_quant"
WORKLOAD = Workload(
    NAME,
    lambda rows: Call(torch.randn(rows, 4096).bfloat16(), torch.randn(4096).bfloat16()),
    lambda x, gamma: plain.int8_rows(normalized(x, gamma)),
)
OPERATORS = [
    Operator(NAME, reference, samples, bad_inputs, compare_int8_rows, workloads=[WORKLOAD])
]
