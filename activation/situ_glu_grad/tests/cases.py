import functools

import torch

from tests.operators import _gated
from tests.operators._contract import Call, Operator, Workload, assert_close
from tests.operators._folders import cases_of

forward = cases_of("situ_glu")


def compare(call, got, want):
    # Near saturation 1 - tanh^2 cancels, and is then multiplied by dy and the other half.
    assert_close(got[0], want[0], scale=30.0)


def formula(grad_y, x, *, beta, linear_beta):
    gate, up = x.chunk(2, -1)
    t, k = torch.tanh(gate * (1 / beta)), torch.tanh(up * (1 / linear_beta))
    s = torch.sigmoid(gate)
    bounded, dy_s = t * beta, grad_y * s
    grad_gate = dy_s * k * linear_beta * (1 - t * t + bounded * (1 - s))
    return torch.cat([grad_gate, dy_s * bounded * (1 - k * k)], -1)


def make(rows):
    call = forward.make(rows)
    return Call(_gated.wide_gradient(rows), *call.args, **call.kwargs)


OPERATORS = [
    Operator(
        "situ_glu_grad",
        functools.partial(_gated.gradient_through, forward.reference),
        functools.partial(_gated.gradient_samples, forward.samples, forward.reference),
        functools.partial(_gated.bad_gradients, "grad_y"),
        compare,
        workloads=[Workload("situ_glu_grad", make, formula)],
    )
]
