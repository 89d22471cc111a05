import math

import torch

from tests.operators._contract import Call, Operator, Workload, assert_close
from tests.operators._folders import cases_of

forward = cases_of("swiglu_group")


def reference(grad_output, x, *, weight=None, y_origin=None, group_index=None, clamp_limit=-1.0):
    gate, up = forward.clamped_halves(x, clamp_limit)
    dy = grad_output.float().reshape(gate.shape)
    s = 1 / (1 + torch.exp(-gate))
    f = torch.where(gate == -math.inf, 0, gate * s)
    slope = torch.where(gate == math.inf, 1, s + f * (1 - s))
    w = 1 if weight is None else weight.reshape(*x.shape[:-1], 1)
    grad_x = torch.cat([dy * slope * up * w, dy * f * w], -1)
    if clamp_limit > 0:
        raw_gate, raw_up = x.float().chunk(2, -1)
        grad_x = grad_x * torch.cat([raw_gate < clamp_limit, raw_up.abs() < clamp_limit], -1)
    grad_x = torch.where(forward.live_mask(x, group_index), grad_x, 0).to(x.dtype)
    if weight is None:
        return grad_x, None
    products = dy.double() * y_origin.double().reshape(dy.shape)
    return grad_x, products.sum(-1).float().reshape(weight.shape)


def compare(call, got, want):
    assert_close(got[0], want[0])
    if len(want) > 1:
        assert_close(got[1], want[1], scale=10 * math.sqrt(call.args[0].shape[-1]))


def samples():
    for call in forward.samples():
        x, weight, group_index = call.args
        y_origin = forward.reference(x, **call.kwargs)
        yield Call(
            torch.randn_like(y_origin).flatten(0, -2)
            if x.dim() > 2
            else torch.randn_like(y_origin),
            x,
            weight=weight,
            y_origin=None if weight is None else y_origin,
            group_index=group_index,
            **call.kwargs,
        )


def bad_inputs():
    grad, x = torch.ones(4, 4), torch.ones(4, 8)
    yield Call(grad[:3], x), "grad_output has shape"
    yield Call(grad.half(), x), "grad_output has dtype"
    yield Call(grad, torch.ones(4, 9)), "x has shape"
    yield Call(grad, x, weight=torch.ones(4)), "y_origin"
    yield Call(grad, x, weight=torch.ones(5), y_origin=grad), "weight has shape"
    yield Call(grad, x, clamp_limit=-0.5), "clamp_limit"


def formula(grad_output, x):
    gate, up = x.chunk(2, -1)
    grad_gate = torch.ops.aten.silu_backward(grad_output * up, gate)
    return torch.cat([grad_gate, grad_output * torch.nn.functional.silu(gate)], -1)


def make(rows):
    return Call(torch.randn(rows, 4096).bfloat16(), torch.randn(rows, 8192).bfloat16())


OPERATORS = [
    Operator(
        "swiglu_group_backward",
        reference,
        samples,
        bad_inputs,
        compare,
        workloads=[Workload("swiglu_group_backward", make, formula)],
    )
]
