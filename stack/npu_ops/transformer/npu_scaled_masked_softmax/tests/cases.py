import math
import random

import torch

from tests.operators._contract import FLOATS, Call, Operator, Workload, assert_close


def formula(x, mask, scale=1):
    return (x * scale).masked_fill(mask, -10000).softmax(-1)


def reference(x, mask, scale=1):
    return formula(x.double(), mask, scale).to(x.dtype)


def sample(dtype, shape, shared=()):
    mask = torch.rand([1 if dim in shared else size for dim, size in enumerate(shape)]) < 0.4
    mask[:, :, 1:2] = True
    return Call((3 * torch.randn(shape)).to(dtype), mask, random.choice([1, 0.125, -0.5]))


def samples():
    for dtype in FLOATS:
        for shared in (), (0,), (1,), (0, 1):
            yield sample(dtype, [2, 3, 5, random.randint(1, 150)], shared)
    yield sample(torch.float16, [0, 2, 32, 32])
    yield sample(torch.bfloat16, [2, 3, 64, 288], (1,))
    yield sample(torch.float32, [1, 1, 2, 4096])


def bad_inputs():
    x, mask = torch.ones(2, 3, 4, 8), torch.ones(2, 1, 4, 8).bool()
    yield Call(x[0], mask), "x has shape"
    yield Call(x.int(), mask), "x has dtype int32"
    yield Call(x, mask.float()), "mask has dtype"
    yield Call(x, mask[..., :1]), "mask has shape"
    yield Call(x, mask.repeat(1, 2, 1, 1)), "mask has shape"
    yield Call(x, mask, 1, True), "fixed_triu_mask is True"
    yield sample(torch.float16, [1, 1, 1, 4097]), "at most 4096"


def backward_formula(grad, y, mask, scale, _):
    return (scale * y * (grad - (grad * y).sum(-1, keepdim=True))).masked_fill(mask, 0)


def backward_reference(grad, y, *rest):
    return backward_formula(grad.double(), y.double(), *rest).to(y.dtype)


def backward_compare(call, got, want):
    """The two terms cancel where one weight is near 1."""
    assert_close(got[0], want[0], scale=1.0)


def as_backward(call):
    _, mask, scale = call.args
    y = call(formula)
    return Call(torch.randn_like(y), y, mask, scale, False)


def backward_bad_inputs():
    y, mask = torch.ones(2, 3, 4, 8), torch.ones(2, 1, 4, 8).bool()
    yield Call(y[:1], y, mask, 1, False), "y_grad has shape"
    yield Call(y.half(), y, mask, 1, False), "y_grad has dtype"
    yield Call(y, y, mask[0], 1, False), "mask has shape"


def make(rows):
    future = torch.ones(1, 1, rows, rows).triu(1).bool()
    return Call(torch.randn(1, 16, rows, rows).bfloat16(), future, 1 / math.sqrt(128))


NAME = "npu_scaled_masked_softmax"
OPERATORS = [
    Operator(
        NAME,
        reference,
        samples,
        bad_inputs,
        differentiable=(0,),
        workloads=[Workload(NAME, make, formula, (256, 1024))],
    ),
    Operator(
        f"{NAME}_backward",
        backward_reference,
        lambda: map(as_backward, samples()),
        backward_bad_inputs,
        backward_compare,
        workloads=[
            Workload(
                f"{NAME}_backward",
                lambda rows: as_backward(make(rows)),
                backward_formula,
                (256, 1024),
            )
        ],
    ),
]
