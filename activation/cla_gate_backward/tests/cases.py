import itertools
import math
import random

import torch

from tests.operators._contract import (
    HALVES,
    Call,
    Operator,
    Workload,
)
from tests.operators._folders import cases_of

forward = cases_of("cla_gate_quant")


def reference(grad, *inputs):
    leaves = [t.double().requires_grad_() for t in inputs]
    with torch.enable_grad():
        grads = torch.autograd.grad(forward.blend(*leaves), leaves, grad.double())
    return [t.to(grad.dtype) for t in grads]


def sample(tokens, heads, size, dtype):
    return Call(
        torch.randn(tokens, heads, size).to(dtype), *forward.inputs(tokens, heads, size, dtype)
    )


def samples():
    for dtype, size in itertools.product(HALVES, (128, 256)):
        for tokens, heads in (random.randint(2, 30), random.randint(1, 9)), (1, 1), (3, 131):
            yield sample(tokens, heads, size, dtype)
    special = sample(5, 3, 128, torch.bfloat16)
    special.args[0][0, 0, 0] = special.args[3][1, 1] = math.nan
    special.args[4][2] = torch.tensor([math.inf, -math.inf, 0])
    yield special
    yield sample(3, 2, 128, torch.float16)


def bad_inputs():
    for tensors, options, pattern in forward.bad_blends():
        yield Call(tensors[0], *tensors, **options), pattern
    grad, *inputs = sample(4, 2, 128, torch.float16).args
    yield Call(grad[:3], *inputs), "grad_merged has shape"
    yield Call(grad.float(), *inputs), "grad_merged has dtype"
    yield sample(0, 2, 128, torch.float16), "must not be empty"


def formula(grad, global_attn, local_attn, global_logits, local_logits):
    wide, gates = grad.float(), [t.float().sigmoid() for t in (global_logits, local_logits)]
    of_logits = [
        (wide * attn).sum(-1) * s * (1 - s) for attn, s in zip((global_attn, local_attn), gates)
    ]
    return [t.to(grad.dtype) for t in (*(wide * s[..., None] for s in gates), *of_logits)]


NAME = "cla_gate_backward"
WORKLOAD = Workload(NAME, lambda rows: sample(rows, 32, 128, torch.bfloat16), formula)
OPERATORS = [Operator(NAME, reference, samples, bad_inputs, workloads=[WORKLOAD])]
