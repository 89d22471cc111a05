import itertools
import math
import random

import torch

from tests.operators import _quant_formulas as plain
from tests.operators._contract import (
    HALVES,
    Call,
    Operator,
    Workload,
    assert_close,
    random_shape,
)
from tests.operators._formats import (
    FP4,
    FP8,
    as_e8m0,
    assert_mx_close,
    format_of,
    mx_quantize,
)


def reference(
    x1,
    x2,
    gamma,
    beta=None,
    x3=None,
    epsilon=1e-6,
    scale_alg=0,
    round_mode="rint",
    dst_type=40,
    output_rstd=False,
):
    total = (x1.float() if x3 is None else x3.float() + x1.float()) + x2.float()
    rstd = (total.double().square().mean(-1, keepdim=True) + epsilon).rsqrt().float()
    v = total * rstd * gamma.float()
    v = (v if beta is None else v + beta.float()).to(x1.dtype)
    to = format_of(dst_type)
    if v.shape[-1] == 0:
        quantized = to.store(v.byte()), v.new_empty(*v.shape, 2, dtype=torch.uint8)
    else:
        quantized = mx_quantize(v, to, scale_alg, rounding=round_mode)
    y, scales = as_e8m0(quantized)
    return y, total.to(x1.dtype), scales, rstd if output_rstd else torch.zeros_like(rstd)


def compare(call, got, want):
    if want[0].numel():
        assert_mx_close(
            got[::2], want[::2], format_of(call.kwargs.get("dst_type", 40)), cancels=True
        )
    assert_close(got[1], want[1], steps=0)
    assert_close(got[3], want[3], scale=0)


def sample(shape, **options):
    dtype = random.choice(HALVES)
    x1, x2, x3 = (torch.randn(shape).to(dtype) for _ in range(3))
    gamma, beta = torch.randn(2, shape[-1]).to(random.choice([dtype, torch.float32]))
    options.setdefault("output_rstd", random.random() < 0.7)
    beta, x3 = random.choice([None, beta.clone()]), random.choice([None, x3])
    return Call(x1, x2, gamma.clone(), beta, x3, epsilon=random.choice([1e-6, 0.5]), **options)


def samples():
    yield make(3, 96)
    for to, scale_alg in itertools.product(FP8, (0, 1)):
        for width in random.randint(1, 200), 2049:
            yield sample([*random_shape(), width], dst_type=to.acl, scale_alg=scale_alg)
    for to, mode in itertools.product(FP4, ("rint", "round", "floor")):
        yield sample(
            [*random_shape(), 2 * random.randint(1, 100)], dst_type=to.acl, round_mode=mode
        )
    for shape in [0, 64], [3, 0], [25, 4130]:
        yield sample(shape, output_rstd=True)
    special = sample([4, 70], dst_type=36, output_rstd=True)
    special.args[0][:2, 5] = torch.tensor([math.nan, math.inf])
    yield special
    yield sample([6, 128])


def bad_inputs():
    x, gamma = torch.ones(4, 64).half(), torch.ones(64).half()
    yield Call(x.float(), x.float(), gamma), "x1 has dtype"
    yield Call(x[0, 0], x[0, 0], gamma), "x1 has shape"
    yield Call(x[:, :7], x[:, :7], gamma[:7]), "x1 has shape.*even"
    yield Call(x, x[:3], gamma), "x2 has shape"
    yield Call(x, x, gamma, None, x.bfloat16()), "x3 has dtype"
    yield Call(x, x, gamma.bfloat16()), "gamma has dtype"
    yield Call(x, x, gamma[None]), "gamma has shape"
    yield Call(x, x, gamma, gamma.float()), "beta has dtype"
    yield Call(x, x, gamma, gamma[:8]), "beta has shape"
    yield Call(x, x, gamma, dst_type=292), "dst_type is 292"
    yield Call(x, x, gamma, dst_type=36, round_mode="floor"), "round_mode"
    for scale_alg in 1, 2:
        yield Call(x, x, gamma, scale_alg=scale_alg), "scale_alg"


def make(rows, width=4096):
    x1, x2 = (torch.randn(rows, width).bfloat16() for _ in range(2))
    return Call(x1, x2, torch.randn(width).bfloat16(), dst_type=36, scale_alg=1, output_rstd=True)


def formula(x1, x2, gamma, **_):
    total = x1.float() + x2
    rstd = (total.square().mean(-1, keepdim=True) + 1e-6).rsqrt()
    y, scales = plain.mx_fp8((total * rstd * gamma).to(x1.dtype))
    return y, total.to(x1.dtype), scales, rstd


NAME = "add_rms_norm_dynamic_quant"
OPERATORS = [
    Operator(
        NAME, reference, samples, bad_inputs, compare, workloads=[Workload(NAME, make, formula)]
    )
]
