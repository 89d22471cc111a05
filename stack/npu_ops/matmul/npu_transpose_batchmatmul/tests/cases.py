import functools

import torch

from tests.operators._contract import FLOATS, Call, Operator, Workload, for_product
from tests.operators._products import compare_products, pack_scale, transposed_product

reference = functools.partial(transposed_product, perm_x1=(0, 1, 2))


def operands(batch, rows, depth, columns, dtype=torch.half):
    return torch.randn(batch, rows, depth).to(dtype), torch.randn(batch, depth, columns).to(dtype)


def samples():
    for dtype in FLOATS:
        yield Call(*operands(3, 7, 32, 48, dtype))
    x, weight = operands(4, 9, 48, 16)
    yield Call(x.transpose(0, 1).contiguous(), weight, perm_x1=[1, 0, 2], batch_split_factor=2)
    yield Call(x, weight, scale=pack_scale(torch.rand(64) * 20))
    yield Call(*operands(4, 70, 128, 96))


def bad_inputs():
    x, weight = operands(2, 3, 16, 16)
    yield Call(x, weight[:1]), "x2 has shape"
    yield Call(x, weight, bias=torch.ones(16)), "bias is reserved"
    yield Call(x, weight, perm_y=[0, 1, 2]), "perm_y is"


def make(rows):
    return Call(*operands(16, rows, 512, 128, torch.bfloat16))


def formula(x, weight):
    return (for_product(x) @ for_product(weight)).transpose(0, 1).to(x.dtype).contiguous()


OPERATORS = [
    Operator(
        "npu_transpose_batchmatmul",
        reference,
        samples,
        bad_inputs,
        compare_products,
        workloads=[Workload("npu_transpose_batchmatmul", make, formula, (8,))],
    )
]
