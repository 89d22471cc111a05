import functools

import torch

from tests.operators import _gated
from tests.operators._contract import Call, Operator, Workload
from tests.operators._folders import cases_of

forward = cases_of("clipped_swiglu")


def samples():
    yield from _gated.gradient_samples(forward.samples, forward.reference)
    # Unlike the forward operator, this one takes any number of counts.
    for groups in 0, 9000:
        yield Call(torch.randn(5, 3), torch.randn(5, 6), (torch.arange(groups) < 3).long())


def bad_inputs():
    yield from _gated.bad_gradients("grad_y")
    grad, x = torch.ones(4, 4), torch.ones(4, 8)
    yield Call(grad, x, torch.ones(2)), "group_index has dtype"
    yield Call(grad, x, limit=0.0), "limit is 0"
    yield Call(grad, x, clamp_mode=1), "clamp_mode is 1"


def formula(grad_y, x, interleaved):
    gate, up = x.chunk(2, -1)
    g = gate.clamp(max=7.0)
    s = torch.sigmoid(1.702 * g)
    dy_s = grad_y * s
    grad_gate = dy_s * (up.clamp(-7.0, 7.0) + 1.0) * (1 + 1.702 * g * (1 - s))
    return torch.cat([grad_gate * (gate <= 7.0), dy_s * g * (up.abs() <= 7.0)], -1)


def make(rows):
    return Call(_gated.wide_gradient(rows), _gated.wide_input(rows), interleaved=False)


OPERATORS = [
    Operator(
        "clipped_swiglu_grad",
        functools.partial(_gated.gradient_through, forward.reference),
        samples,
        bad_inputs,
        workloads=[Workload("clipped_swiglu_grad", make, formula)],
    )
]
