import random

import torch

from tests.operators._contract import HALVES, Call, Operator, Workload, for_product
from tests.operators._formats import HIFLOAT8, to_integer
from tests.operators._products import (
    codes,
    compare_products,
    offset_of,
    pack_int4,
    pack_scale,
    scale_of,
    spread,
    unpack_int4,
)


def reference(
    x,
    weight,
    antiquant_scale,
    antiquant_offset=None,
    quant_scale=None,
    quant_offset=None,
    bias=None,
    antiquant_group_size=0,
    weight_dtype=None,
):
    def of_each_weight(factors):
        depth = x.shape[1]
        return spread(torch.atleast_2d(factors), depth, antiquant_group_size or depth)

    values = (HIFLOAT8.decode(weight) if weight_dtype else unpack_int4(weight)).double()
    if antiquant_offset is not None:
        values = values + of_each_weight(antiquant_offset)
    y = x.double() @ (values * of_each_weight(antiquant_scale)) + (0 if bias is None else bias)
    if quant_scale is None:
        return y.to(x.dtype)
    offset = offset_of(quant_scale) if quant_offset is None else quant_offset
    return to_integer(y * scale_of(quant_scale) + offset)


def product(rows, depth, columns, *, dtype=torch.bfloat16, bits=8, group=0, along=-1, offset=False):
    """`along` is the weight's dimension of stride 1. The scales are laid out in the same way."""

    def laid_out(matrix):
        return matrix.transpose(along, -1).contiguous().transpose(along, -1)

    weight = codes(depth, columns, bits=bits)
    groups = -(-depth // (group or depth))
    scale = laid_out((torch.rand(groups, columns) / 2**bits).to(dtype))
    offsets = laid_out(torch.randn(groups, columns).to(dtype)) if offset else None
    weight = pack_int4(weight, along) if bits == 4 else laid_out(weight)
    return Call(
        torch.randn(rows, depth).to(dtype), weight, scale, offsets, antiquant_group_size=group
    )


def samples():
    for dtype in HALVES:
        for rows, group, offset in (7, 0, False), (1, 0, True), (3, 32, True), (50, 64, False):
            depth, columns = random.randint(65, 200), random.randint(1, 150)
            along = random.choice([-1, -2])
            call = product(
                rows, depth, columns, dtype=dtype, group=group, along=along, offset=offset
            )
            bias = torch.randn(*random.choice([(), (1,)]), columns)
            yield Call(*call.args, bias=bias.half() if dtype == torch.half else bias, **call.kwargs)
    x, weight, scale, _ = product(9, 70, 40, dtype=torch.half).args
    bias, quant_scale = torch.randn(40).half(), torch.rand(40) * 30
    yield Call(x, weight, scale[0, :1].clone(), torch.ones(1).half())
    yield Call(x, weight, scale[0].clone(), None, quant_scale, torch.randn(40), bias)
    yield Call(x, weight, scale, None, pack_scale(quant_scale, codes(40)))
    yield Call(x, HIFLOAT8.encode(weight), scale, weight_dtype=HIFLOAT8.code)
    yield Call(x, weight.to(torch.float8_e4m3fn), scale)
    yield product(6, 520, 500, group=128, offset=True)


def bad_inputs():
    x, weight, scale, _ = product(2, 64, 8).args
    yield Call(x.float(), weight, scale), "x has dtype"
    yield Call(x[:0], weight, scale), "x has shape"
    yield Call(x, weight.short(), scale), "weight has dtype"
    yield Call(x, weight[:5], scale), "its K must be that of x"
    yield Call(x, weight.int()[::2, ::2], scale), "weight holds int4 and has strides"
    yield Call(x, weight, scale.half()), "antiquant_scale has dtype"
    yield Call(x, weight, scale, scale[0]), "antiquant_offset has shape"
    yield Call(x, weight, scale, antiquant_group_size=32), "antiquant_scale has shape"
    for group in -32, 16, 64, 2**32:
        yield Call(x, weight, scale, antiquant_group_size=group), f"group_size is {group}"
    yield Call(x, weight, scale, bias=torch.ones(8).half()), "bias has dtype"
    yield Call(x, weight, scale, quant_offset=torch.ones(8)), "quant_offset needs quant_scale"
    yield Call(x, weight, scale, inner_precise=2), "inner_precise is 2"


def int8_formula(x, weight, scale, offset, **_):
    if weight.stride(0) == 1:
        return torch._weight_int8pack_mm(x, weight.T, scale[0])
    return (for_product(x) @ weight.to(for_product(x).dtype) * scale).to(x.dtype)


def int4_formula(x, weight, scale, offset, *, antiquant_group_size):
    shifts = torch.arange(28, -1, -4, dtype=torch.int32)
    values = (weight[..., None] << shifts >> 28).view(len(scale), antiquant_group_size, -1)
    dense = (values.to(x.dtype) * scale[:, None]).flatten(0, 1)
    return (for_product(x) @ for_product(dense)).to(x.dtype)


def workload(name, formula, **options):
    def make(rows):
        return product(rows, 4096, 4096, **options)

    return Workload(f"npu_weight_quant_batchmatmul {name}", make, formula, (1, 8))


OPERATORS = [
    Operator(
        "npu_weight_quant_batchmatmul",
        reference,
        samples,
        bad_inputs,
        compare_products,
        workloads=[
            workload("int8", int8_formula),
            workload("int8 transposed", int8_formula, along=-2),
            workload("int4", int4_formula, bits=4, group=128),
        ],
    )
]
