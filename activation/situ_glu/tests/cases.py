import random

import torch

from tests.operators import _gated
from tests.operators._contract import Call, Operator, Workload


def reference(x, *, dim=-1, beta=1.0, linear_beta=0.0, activate_left=True):
    left, right = x.float().tensor_split(2, dim)
    gate, up = (left, right) if activate_left else (right, left)
    if linear_beta > 0:
        up = torch.tanh(up / linear_beta) * linear_beta
    return (torch.tanh(gate / beta) * beta * torch.sigmoid(gate) * up).to(x.dtype)


def samples():
    for x, dim in _gated.inputs_with_even_dim():
        yield Call(
            x,
            dim=dim,
            beta=random.choice([1.0, 4.0, -0.7]),
            linear_beta=random.choice([0.0, -1.0, 2.5, 25.0]),
            activate_left=random.random() < 0.5,
        )


def formula(x, *, beta, linear_beta):
    gate, up = x.chunk(2, -1)
    bounded = torch.tanh(gate * (1 / beta)) * torch.tanh(up * (1 / linear_beta))
    return bounded * torch.sigmoid(gate) * (beta * linear_beta)


def make(rows):
    return Call(_gated.wide_input(rows), beta=4.0, linear_beta=25.0)


OPERATORS = [
    Operator(
        "situ_glu",
        reference,
        samples,
        _gated.bad_halves,
        differentiable=(0,),
        workloads=[Workload("situ_glu", make, formula)],
    )
]
