import random

import torch
import torch.nn.functional as F

from tests.operators import _gated
from tests.operators._contract import Call, Operator, Workload

FORMS = "none", "tanh"


def formula(x, dim=-1, approximate=1, activate_left=False):
    gate, up = x.tensor_split(2, dim)[:: 1 if activate_left else -1]
    gelu = F.gelu(gate, approximate=FORMS[approximate])
    return gelu * up, gelu


def reference(x, *options):
    return [result.to(x.dtype) for result in formula(x.double(), *options)]


def samples():
    for index, (x, dim) in enumerate(_gated.inputs_with_even_dim()):
        if x.numel() < 50000 or x.dtype == torch.bfloat16:
            yield Call(x, dim, index // 2 % 2, random.random() < 0.5)


def bad_inputs():
    yield from _gated.bad_halves()
    yield Call(torch.ones(4, 8), -1, 2), "approximate is 2"


def grad_reference(grad, x, gelu, *options):
    return _gated.gradient_through(lambda wide: reference(wide, *options)[0], grad, x)


def grad_samples():
    for call in samples():
        x, *options = call.args
        y, gelu = call(reference)
        yield Call(torch.randn_like(y), x, gelu, *options)


def bad_gradients():
    half, x = torch.ones(4, 4), torch.ones(4, 8)
    yield Call(half[:3], x, half), "grad_output has shape"
    yield Call(half, x, x), "gelu has shape"
    yield Call(half, x, half.half()), "gelu has dtype"
    yield Call(half, x, half, -1, -1), "approximate is -1"


def grad_formula(grad, x, gelu):
    up, gate = x.chunk(2, -1)
    return torch.cat(
        [grad * gelu, torch.ops.aten.gelu_backward(grad * up, gate, approximate="tanh")], -1
    )


def grad_make(rows):
    x = _gated.wide_input(rows)
    return Call(_gated.wide_gradient(rows), x, formula(x)[1])


OPERATORS = [
    Operator(
        "npu_geglu",
        reference,
        samples,
        bad_inputs,
        differentiable=(0,),
        workloads=[Workload("npu_geglu", lambda rows: Call(_gated.wide_input(rows)), formula)],
    ),
    Operator(
        "npu_geglu_grad",
        grad_reference,
        grad_samples,
        bad_gradients,
        workloads=[Workload("npu_geglu_grad", grad_make, grad_formula)],
    ),
]
