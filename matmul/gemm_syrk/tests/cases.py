import random

import torch

from tests.operators._contract import HALVES, Call, Operator, Workload, for_product
from tests.operators._products import compare_products


def reference(a, c, *, alpha=1, beta=1, transpose_x=False):
    rows = (a.mT if transpose_x else a).double()
    return c.copy_(alpha * (rows @ rows.mT) + (beta * c.double() if beta else 0))


def operands(size, depth, *batch, dtype=torch.bfloat16):
    return torch.randn(*batch, size, depth).to(dtype), torch.randn(*batch, size, size).to(dtype)


def samples():
    for dtype in HALVES:
        for batch in (), (3,), (2, 1, 2):
            a, c = operands(random.randint(2, 150), random.randint(1, 40), *batch, dtype=dtype)
            yield Call(a, c, alpha=random.choice([1, -0.5]), beta=random.choice([1, 0.25]))
        yield Call(a.mT.contiguous(), torch.full_like(c, torch.nan), beta=0, transpose_x=True)
    yield Call(*operands(5, 0), beta=2)
    yield Call(*operands(0, 5))
    yield Call(*operands(333, 70))


def bad_inputs():
    a, c = operands(4, 6, 2)
    yield Call(a.float(), c.float()), "a has dtype"
    yield Call(a, c.half()), "c has dtype"
    yield Call(a, c[:1]), "c has shape"
    yield Call(a, c, transpose_x=True), "c has shape"
    yield Call(a, c, fill_mode="up"), "fill_mode is 'up'"
    yield Call(a, c, alpha=1e60), "alpha is 1e"


def formula(a, c, *, beta):
    wide = for_product(a)
    if wide is a:
        return c.addmm_(a, a.T, beta=beta)
    return c.copy_(torch.addmm(c.float(), wide, wide.T, beta=beta))


def make(rows):
    return Call(*operands(rows, 1024), beta=0.5)


OPERATORS = [
    Operator(
        "gemm_syrk",
        reference,
        samples,
        bad_inputs,
        compare_products,
        workloads=[Workload("gemm_syrk", make, formula, (512, 2048))],
    )
]
