import random

import torch

from tests.operators._contract import Call, Operator, Workload, assert_close


def split(weight):
    high = weight.bfloat16()
    return high, ((weight - high) * 256).bfloat16()


def reference(x, w_high, w_low):
    return (x.double() @ w_high.double() + x.double() @ w_low.double() / 256).float()


def make(rows, depth=2048, columns=2048):
    return Call(torch.randn(rows, depth).bfloat16(), *split(torch.randn(depth, columns)))


def samples():
    for _ in range(6):
        yield make(*(random.randint(1, 90) for _ in range(3)))
    infinite = make(5, 40, 33)
    infinite.args[0][2, 7] = torch.inf  # NaN wherever the halves' signs differ.
    yield infinite
    yield from (make(1, 1, 1), make(3, 1100, 300), make(101, 1100, 130))


def compare(call, got, want):
    assert_close(got[0], want[0], scale=call.args[0].shape[1] / 4)


def bad_inputs():
    x, high, low = make(4, 6, 8).args
    yield Call(x.float(), high, low), "x has dtype"
    yield Call(x[:0], high, low), "x has shape"
    yield Call(x, high[:5], low), "w_high has shape"
    yield Call(x, high, low[:, :7]), "w_low has shape"
    yield Call(x, high, low, w_low_scale=0.5), "w_low_scale"
    yield Call(x, high, low, y_dtype=1), "y_dtype"
    yield Call(x, high, low, y_dtype=256), "y_dtype"


def formula(x, w_high, w_low):
    """One float32 product: on the CPU, a bfloat16 one would round its result."""
    return x.float() @ torch.add(w_high.float(), w_low, alpha=1 / 256)


OPERATORS = [
    Operator(
        "matmul_emu_split_weight",
        reference,
        samples,
        bad_inputs,
        compare,
        workloads=[Workload("matmul_emu_split_weight", make, formula, (1, 8, 512))],
    )
]
