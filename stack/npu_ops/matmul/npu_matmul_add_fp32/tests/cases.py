import random

import torch

from tests.operators._contract import HALVES, Call, Operator, Workload
from tests.operators._products import compare_products


def reference(x, weight, total):
    total.copy_(total + x.double().mT @ weight.double())


def make(depth, rows=1024, columns=1024, batch=(), dtype=torch.bfloat16):
    x, weight = (torch.randn(*batch, depth, size).to(dtype) for size in (rows, columns))
    return Call(x, weight, torch.randn(*batch, rows, columns))


def samples():
    for dtype in HALVES:
        for batch in (), (3,):
            yield make(*(random.randint(1, 70) for _ in range(3)), batch, dtype)
    yield from (make(0, 3, 4), make(90, 200, 300))


def bad_inputs():
    x, weight, total = make(3, 4, 5).args
    yield Call(x.float(), weight, total), "x has dtype"
    yield Call(x, weight[:2], total), "weight has shape"
    yield Call(x, weight, total.half()), "C has dtype"
    yield Call(x, weight, total.T), "C has shape"


def formula(x, weight, total):
    """On the CPU, a 16-bit product would round its result."""
    total.addmm_(x.float().T, weight.float())


OPERATORS = [
    Operator(
        "_npu_matmul_add_fp32",
        reference,
        samples,
        bad_inputs,
        compare_products,
        workloads=[Workload("_npu_matmul_add_fp32", make, formula, (512,))],
    )
]
