import random

import torch
import torch.nn.functional as F

from tests.operators._contract import FLOATS, HALVES, Call, Operator, Workload, for_product
from tests.operators._products import compare_products


def last_step(p, x3, alpha, beta, name):
    if name in ("add", "mul"):
        return alpha * p + beta * x3 if name == "add" else p * x3
    if name.startswith("gelu"):
        return F.gelu(p, approximate="tanh" if name == "gelu_tanh" else "none")
    return p.relu() if name == "relu" else p


def reference(x, x2, *, bias=None, x3=None, alpha=1, beta=1, fused_op_type=""):
    p = x.double() @ x2.double() + (0 if bias is None else bias)
    y = last_step(p, x3 if x3 is None else x3.double(), alpha, beta, fused_op_type)
    return y.to(torch.float32 if fused_op_type == "16cast32" else x.dtype)


def operands(dtype, *batch, sizes=None):
    rows, depth, columns = sizes or (random.randint(1, 70) for _ in range(3))
    shapes = (rows, depth), (depth, columns), (rows, columns)
    return [torch.randn(*batch, *shape).to(dtype) for shape in shapes]


def samples():
    for dtype in FLOATS:
        for name, batch in ("", (2, 1, 3)), ("relu", ()), ("add", (3,)), ("mul", ()):
            x, x2, x3 = operands(dtype, *batch)
            bias = torch.randn(*random.choice([(), (1,)]), x2.shape[-1])
            bias = random.choice([None, bias, bias.to(dtype)])
            x3 = x3 if name in ("add", "mul") else None
            yield Call(x, x2, bias=bias, x3=x3, fused_op_type=name)
        for name in "gelu_erf", "gelu_tanh":
            yield Call(*operands(dtype)[:2], fused_op_type=name)
    for dtype in HALVES:
        yield Call(*operands(dtype)[:2], fused_op_type="16cast32")
        x, x2, x3 = operands(dtype, 2)
        yield Call(x, x2, x3=x3, alpha=0.5, beta=-2, fused_op_type="add")
        yield Call(x, x2, x3=x3[0].clone(), fused_op_type="mul")
    for sizes in (5, 0, 7), (0, 3, 7), (130, 600, 200):
        x, x2, x3 = operands(torch.bfloat16, sizes=sizes)
        yield Call(x, x2, bias=torch.randn(sizes[2]), x3=x3, fused_op_type="add")


def bad_inputs():
    x, x2, x3 = operands(torch.float16, 2, sizes=(3, 4, 5))
    yield Call(x.int(), x2), "x has dtype"
    yield Call(x, x2.float()), "x2 has dtype"
    yield Call(x, x2[:1]), "its batch must be that of x"
    yield Call(x, x2[:, :3]), "its K must be that of x,"
    yield Call(x, x2, bias=torch.ones(4)), "bias has shape"
    yield Call(x, x2, x3=x3), "x3 is only for"
    yield Call(x, x2, fused_op_type="add"), "x3 is null"
    yield Call(x, x2, x3=x3[:, :1], fused_op_type="mul"), "x3 has shape"
    yield Call(x, x2, x3=x3, alpha=2, fused_op_type="mul"), "alpha and beta must be 1"
    yield Call(x, x2, fused_op_type="scale_add"), "fused_op_type is 'scale_add'"
    yield Call(x, x2, fused_op_type="gelu_erf"), "x has shape"
    yield Call(x[0], x2[0], bias=torch.ones(5), fused_op_type="gelu_erf"), "takes no bias"


def make(rows):
    x, x2, _ = operands(torch.bfloat16, sizes=(rows, 1024, 2048))
    return Call(x, x2, fused_op_type="gelu_tanh")


def formula(x, x2, *, fused_op_type):
    return last_step(for_product(x) @ for_product(x2), None, 1, 1, fused_op_type).to(x.dtype)


OPERATORS = [
    Operator(
        "fused_matmul",
        reference,
        samples,
        bad_inputs,
        compare_products,
        workloads=[Workload("fused_matmul", make, formula, (8, 512))],
    )
]
