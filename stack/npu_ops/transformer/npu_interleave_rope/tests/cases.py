import torch

from tests.operators._contract import HALVES, Call, Operator, Workload


def formula(x, cos, sin):
    a, b = x[..., 0::2], x[..., 1::2]
    return torch.cat([a, b], -1) * cos + torch.cat([-b, a], -1) * sin


def reference(x, cos, sin):
    return formula(x.double(), cos.double(), sin.double()).to(x.dtype)


def sample(dtype, batch, heads, length, table_length):
    tables = (torch.randn(batch, 1, table_length, 64).to(dtype) for _ in range(2))
    return Call(torch.randn(batch, heads, length, 64).to(dtype), *tables)


def samples():
    for dtype in HALVES:
        for sizes in (3, 4, 5, 5), (2, 3, 7, 1), (0, 2, 1, 1), (50, 32, 1, 1), (2, 1, 9, 9):
            yield sample(dtype, *sizes)


def bad_inputs():
    x, cos, sin = sample(torch.float16, 2, 3, 4, 4).args
    yield Call(x.float(), cos, sin), "x has dtype float32"
    yield Call(x[0], cos, sin), "x has shape"
    yield Call(x[..., :32], cos, sin), "last dimension must be 64"
    yield Call(x, cos[:, :, :2], sin), "cos has shape"
    yield Call(x, cos, sin[:, :, :1]), "sin has shape"
    yield Call(x, cos, sin.bfloat16()), "sin has dtype"


def make(rows):
    return sample(torch.bfloat16, rows, 128, 1, 1)


OPERATORS = [
    Operator(
        "npu_interleave_rope",
        reference,
        samples,
        bad_inputs,
        workloads=[Workload("npu_interleave_rope", make, formula, (16, 512))],
    )
]
