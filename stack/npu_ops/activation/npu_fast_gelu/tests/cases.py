import functools

import torch

from tests.operators import _gated
from tests.operators._contract import FLOATS, Call, Operator, Workload, random_shape


def formula(x):
    return x * torch.sigmoid(1.702 * x)


def reference(x):
    return formula(x.double()).to(x.dtype)


def samples():
    for dtype in FLOATS:
        for shape in [5, 70], [], [0, 3], [*random_shape(), 33]:
            yield Call((4 * torch.randn(shape)).to(dtype))
    yield Call(torch.randn(101, 1003).bfloat16())
    yield Call(torch.tensor([0.0, -0.0, 1e-7, 60.0, -60.0, 1e3, -1e3]))


def bad_inputs():
    yield Call(torch.ones(4).int()), "self has dtype int32"
    yield Call(torch.ones([1] * 9)), "rank"


def bad_gradients():
    x = torch.ones(4, 8)
    yield Call(x[:3], x), "grad has shape"
    yield Call(x.half(), x), "grad has dtype"


def backward_formula(grad, x):
    s = torch.sigmoid(1.702 * x)
    return grad * s * (1 + 1.702 * x * (1 - s))


def make(rows, count=1):
    return Call(*(torch.randn(rows, 4096).bfloat16() for _ in range(count)))


OPERATORS = [
    Operator(
        "npu_fast_gelu",
        reference,
        samples,
        bad_inputs,
        differentiable=(0,),
        workloads=[Workload("npu_fast_gelu", make, formula)],
    ),
    Operator(
        "npu_fast_gelu_backward",
        functools.partial(_gated.gradient_through, reference),
        functools.partial(_gated.gradient_samples, samples, reference),
        bad_gradients,
        workloads=[
            Workload("npu_fast_gelu_backward", lambda rows: make(rows, 2), backward_formula)
        ],
    ),
]
