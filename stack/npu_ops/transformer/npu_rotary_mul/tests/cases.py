import math
import random

import torch

from tests.operators._contract import FLOATS, Call, Operator, Workload, assert_close, random_shape

MODES = "half", "interleave", "interleave-half", "quarter"


def turned(x, mode):
    if mode == "quarter":
        a, b, c, d = x.tensor_split(4, -1)
        return torch.cat([-b, a, -d, c], -1)
    if mode in ("half", "interleave-half"):
        a, b = x.tensor_split(2, -1)
        return torch.cat([-b, a], -1)
    return torch.stack([-x[..., 1::2], x[..., 0::2]], -1).flatten(-2)


def reference(x, r1, r2, rotary_mode="half", rotate=None):
    wide, cos, sin = (tensor.to(x.dtype).double() for tensor in (x, r1, r2))
    if rotary_mode == "interleave-half":
        wide = torch.cat([wide[..., 0::2], wide[..., 1::2]], -1)
    other = turned(wide, rotary_mode) if rotate is None else wide @ rotate.double()
    return (wide * cos + other * sin).to(x.dtype)


def table_shape(shape):
    """One that broadcasts to `shape`, with whole rows."""
    rows = [random.choice([1, size]) for size in shape[:-1]]
    return [*rows[random.choice([0, 0, 1]) :], shape[-1]]


def samples_without_matrix():
    for dtype in FLOATS:
        shapes = [[*random_shape(), 2 * random.randint(1, 70)] for _ in range(6)]
        cases = [(shape, table_shape(shape), None) for shape in shapes]
        cases += [
            ([2, 0, 3, 8], [1, 1, 3, 8], None),
            ([2, 50, 9, 128], [1, 50, 1, 128], None),
            ([2, 40, 21, 64], [21, 64], None),
            ([3, 4, 10], [4, 10], [3, 1, 10]),
            ([3, 4, 10], [4, 1], None),
        ]
        for shape, cos, sin in [
            ([6, 3, 16], [3, 16], None),
            *cases,
            ([5, 2, 64], [5, 1, 64], None),
        ]:
            tables = (
                torch.randn(s).to(random.choice([dtype, torch.float32])) for s in (cos, sin or cos)
            )
            modes = MODES if shape[-1] % 4 == 0 else MODES[:-1]
            yield Call(torch.randn(shape).to(dtype), *tables, random.choice(modes))


def samples():
    yield from samples_without_matrix()
    for dtype in FLOATS:
        for *rows, width in [2, 300, 3, 130], [0, 4], [3, 5, 2 * random.randint(1, 40)]:
            x, cos, sin = torch.randn(*rows, width), *torch.randn(2, rows[-1], width)
            rotate = torch.randn(width, width) / math.sqrt(width)
            yield Call(x.to(dtype), cos.to(dtype), sin.to(dtype), rotate=rotate.to(dtype))


def bad_inputs():
    x, table = torch.ones(2, 4, 8), torch.ones(4, 8)
    yield Call(x[..., :7], table[:, :7], table[:, :7]), "last dimension must be even"
    yield Call(x.int(), table, table), "input has dtype int32"
    yield Call(x, table[:3], table), "r1 has shape"
    yield Call(x, table, table[:, :4]), "r2 has shape"
    yield Call(x, table, table.expand(3, 2, 4, 8)), "r2 has shape"
    yield Call(x, table.int(), table), "r1 has dtype"
    yield Call(x, table, table, "third"), "rotary_mode is 'third'"
    yield Call(x[..., :6], table[:, :6], table[:, :6], "quarter"), "a multiple of 4"
    yield Call(x, table, table, rotate=table), "rotate has shape"
    yield Call(x, table, table, rotate=torch.ones(8, 8).half()), "rotate has dtype"


def backward_reference(grad, x, r1, r2, rotary_mode="half"):
    leaves = [tensor.to(x.dtype).double().requires_grad_() for tensor in (x, r1, r2)]
    with torch.enable_grad():
        grads = torch.autograd.grad(reference(*leaves, rotary_mode), leaves, grad.double())
    return [gradient.to(tensor.dtype) for gradient, tensor in zip(grads, (x, r1, r2))]


def backward_compare(call, got, want):
    _, x, r1, r2 = call.args[:4]
    # Tables that do not share whole rows are summed from products that are already rounded.
    rounded_twice = r1.shape != r2.shape or r1.shape[-1] == 1
    scale = 1e7 * torch.finfo(x.dtype).eps if rounded_twice else None
    assert_close(got[0], want[0])
    for ours, expected in zip(got[1:], want[1:]):
        assert_close(ours.to(x.dtype), expected.to(x.dtype), scale=scale)


def with_gradient(call):
    return Call(torch.randn_like(call.args[0]), *call.args)


def backward_bad_inputs():
    x, table = torch.ones(2, 4, 8), torch.ones(4, 8)
    yield Call(x, x[:1], table, table), "input has shape"
    yield Call(x, x.half(), table, table), "input has dtype"
    yield Call(x, x, table[:3], table), "r1 has shape"
    yield Call(x, x, table, table, "third"), "rotary_mode is 'third'"


def formula(x, cos, sin):
    (a, b), (cos_a, cos_b), (sin_a, sin_b) = (tensor.chunk(2, -1) for tensor in (x, cos, sin))
    return torch.cat([a * cos_a - b * sin_a, b * cos_b + a * sin_b], -1)


def backward_formula(grad, x, cos, sin):
    sin_a, sin_b = sin.chunk(2, -1)
    dx = formula(grad, cos, -torch.cat([sin_b, sin_a], -1))
    return dx, (grad * x).sum(2, keepdim=True), (grad * turned(x, "half")).sum(2, keepdim=True)


def make(rows):
    return Call(
        torch.randn(1, rows, 32, 128).bfloat16(),
        *(torch.randn(1, rows, 1, 128).bfloat16() for _ in range(2)),
    )


OPERATORS = [
    Operator(
        "npu_rotary_mul",
        reference,
        samples,
        bad_inputs,
        differentiable=(0, 1, 2, "rotate"),
        workloads=[Workload("npu_rotary_mul", make, formula)],
    ),
    Operator(
        "npu_rotary_mul_backward",
        backward_reference,
        lambda: map(with_gradient, samples_without_matrix()),
        backward_bad_inputs,
        backward_compare,
        workloads=[
            Workload(
                "npu_rotary_mul_backward", lambda rows: with_gradient(make(rows)), backward_formula
            )
        ],
    ),
]
