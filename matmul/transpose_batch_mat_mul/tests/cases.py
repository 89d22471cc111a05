import random

import torch

from tests.operators._contract import FLOATS, Call, Operator, Workload, for_product
from tests.operators._products import compare_products, pack_scale, transposed_product


def to_hf32(x):
    """Twelve significant bits, with ties away from zero."""
    fraction, exponent = x.double().frexp()
    return (fraction.sign() * (fraction.abs() * 4096 + 0.5).floor() / 4096).ldexp(exponent).float()


def reference(x1, x2, *, perm_x1=(1, 0, 2), enable_hf32=False, **options):
    if enable_hf32 and x1.dtype == torch.float32:
        x1, x2 = to_hf32(x1), to_hf32(x2)
    return transposed_product(x1, x2, perm_x1=perm_x1, **options)


def operands(dtype, batch, sizes=None):
    rows, depth, columns = sizes or (random.randint(1, 50) for _ in range(3))
    return torch.randn(rows, batch, depth).to(dtype), torch.randn(batch, depth, columns).to(dtype)


def samples():
    for dtype in FLOATS:
        yield Call(*operands(dtype, 3), enable_hf32=True)
        yield Call(*operands(dtype, 6), batch_split_factor=random.choice([2, 3, 6]))
        x1, x2 = operands(dtype, 2)
        yield Call(
            x1.transpose(0, 1).contiguous(),
            x2.mT.contiguous(),
            perm_x1=[0, 1, 2],
            perm_x2=[0, 2, 1],
        )
    x1, x2 = operands(torch.float16, 3)
    yield Call(x1, x2, scale=pack_scale(torch.rand(3 * x2.shape[2]) * 20))
    yield Call(*operands(torch.float32, 4, (70, 130, 100)))


def bad_inputs():
    x1, x2 = operands(torch.float16, 4, (2, 3, 5))
    scale = pack_scale(torch.ones(20))
    yield Call(x1, x2.float()), "x2 has dtype"
    yield Call(x1[:0], x2), "x1 has shape"
    yield Call(x1, x2[:1]), "x2 has shape"
    yield Call(x1, x2, bias=torch.ones(5)), "bias is reserved"
    yield Call(x1, x2, perm_x1=[2, 1, 0]), "perm_x1 is"
    yield Call(x1, x2, perm_x2=[0, 1]), "perm_x2 has 2 entries"
    yield Call(x1, x2, perm_y=[0, 1, 2]), "perm_y is"
    for factor in 0, 3, 2**32 + 1:
        yield Call(x1, x2, batch_split_factor=factor), f"batch_split_factor is {factor}"
    yield Call(x1, x2, scale=scale, batch_split_factor=2), "must be 1 with a scale"
    yield Call(x1, x2, scale=scale[:5]), "scale has shape"
    yield Call(x1.float(), x2.float(), scale=scale), "x1 has dtype"


def make(rows):
    return Call(*operands(torch.bfloat16, 16, (rows, 512, 128)))


def formula(x1, x2):
    y = torch.bmm(for_product(x1).transpose(0, 1), for_product(x2))
    return y.transpose(0, 1).to(x1.dtype).contiguous()


OPERATORS = [
    Operator(
        "transpose_batch_mat_mul",
        reference,
        samples,
        bad_inputs,
        compare_products,
        workloads=[Workload("transpose_batch_mat_mul", make, formula, (8, 512))],
    )
]
