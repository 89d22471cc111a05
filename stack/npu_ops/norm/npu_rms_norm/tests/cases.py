import math
import random

import torch
import torch.nn.functional as F

from tests.operators._contract import FLOATS, Call, Operator, Workload, assert_close, random_shape


def last_dims(gamma):
    return tuple(range(-gamma.dim(), 0))


def reference(x, gamma, epsilon=1e-6):
    rstd = (x.double().square().mean(last_dims(gamma), keepdim=True) + epsilon).rsqrt()
    return (x * rstd * gamma).to(x.dtype), rstd.float()


def samples():
    for dtype in FLOATS:
        shapes = [(random_shape(), [random.randint(1, 140)]) for _ in range(4)]
        shapes += [
            ([3], [4, 9]),
            ([], [2, 5]),
            ([0], [8]),
            ([170], [600]),
            ([2100], [24]),
            ([1], [40001]),
        ]
        for rows, width in [([6], [64]), *shapes, ([7], [96])]:
            gamma = torch.randn(width).to(random.choice([dtype, torch.float32]))
            yield Call((3 * torch.randn(rows + width)).to(dtype), gamma, random.choice([1e-6, 0.5]))


def bad_inputs():
    x, gamma = torch.ones(4, 8), torch.ones(8)
    yield Call(x.int(), gamma), "has dtype int32"
    yield Call(x.half(), gamma.bfloat16()), "gamma has dtype"
    for shape in (7,), (), (1, 4, 8), (1, 8):
        yield Call(x, torch.ones(shape)), "gamma has shape"


def backward_reference(dy, x, gamma, rstd):
    unit, scaled = x.double() * rstd, dy.double() * gamma
    dx = rstd * (scaled - unit * (scaled * unit).mean(last_dims(gamma), keepdim=True))
    return dx.to(x.dtype), (dy * unit).sum_to_size(gamma.shape).float()


def backward_compare(call, got, want):
    dy, _, gamma, rstd = call.args
    # The two terms of dx cancel in a short row.
    assert_close(got[0], want[0], scale=10 * float(rstd.max()) if rstd.numel() else 0.0)
    assert_close(got[1], want[1], scale=10 * math.sqrt(dy.numel() / gamma.numel()))


def backward_samples():
    for call in samples():
        x, gamma, _ = call.args
        yield Call(torch.randn_like(x), x, gamma, call(reference)[1])


def backward_bad_inputs():
    x, gamma, rstd = torch.ones(4, 8), torch.ones(8), torch.ones(4, 1)
    yield Call(x[:3], x, gamma, rstd), "dy has shape"
    yield Call(x.half(), x, gamma, rstd), "dy has dtype"
    yield Call(x, x, gamma, rstd[:3]), "rstd has shape"
    yield Call(x, x, gamma, rstd.half()), "rstd has dtype"


def formula(x, gamma):
    return F.rms_norm(x, gamma.shape, gamma, 1e-6)


def backward_formula(dy, x, gamma, rstd):
    unit, scaled = x * rstd, dy * gamma
    dx = rstd * (scaled - unit * (scaled * unit).mean(-1, keepdim=True))
    return dx.to(x.dtype), (dy * unit).sum(0)


def gemma_samples():
    """The kernel is the plain form's, so few large ones will do."""
    return (c for c in samples() if c.args[0].numel() < 5000 or c.args[0].dtype == torch.bfloat16)


def make(rows):
    return Call(torch.randn(rows, 4096).bfloat16(), torch.randn(4096).bfloat16())


def backward_make(rows):
    x, gamma = make(rows).args
    return Call(torch.randn_like(x), x, gamma, reference(x, gamma)[1])


OPERATORS = [
    Operator(
        "npu_rms_norm",
        reference,
        samples,
        bad_inputs,
        differentiable=(0, 1),
        workloads=[Workload("npu_rms_norm", make, formula)],
    ),
    Operator(
        "npu_rms_norm_backward",
        backward_reference,
        backward_samples,
        backward_bad_inputs,
        backward_compare,
        workloads=[Workload("npu_rms_norm_backward", backward_make, backward_formula)],
    ),
    Operator(
        "npu_gemma_rms_norm",
        lambda x, gamma, epsilon=1e-6: reference(x, gamma.double() + 1, epsilon),
        gemma_samples,
        bad_inputs,
        workloads=[Workload("npu_gemma_rms_norm", make, lambda x, gamma: formula(x, gamma + 1))],
    ),
]
