import random

import torch

from tests.operators._contract import FLOATS, Call, Operator, Workload
from tests.operators._formats import (
    E4M3,
    E5M2,
    HIFLOAT8,
    format_of,
    pack_nibbles,
    to_integer,
    wide_ranging,
)

INTEGERS = {torch.qint8: torch.int8, torch.quint8: torch.uint8, torch.qint32: torch.int32}


def reference(x, scales, zero_points, dtype, axis=1, div_mode=True):
    shape = [1] * x.dim()
    if scales.numel() != 1:
        shape[axis if div_mode else min(axis, -1)] = scales.numel()
    factors = scales.float().reshape(shape)
    values = x.float() / factors if div_mode else x.float() * factors
    if zero_points is not None:
        values = values + zero_points.float().reshape(shape)
    if dtype == torch.quint4x2:
        return pack_nibbles(to_integer(values, 4).view(torch.uint8)).contiguous().view(torch.int32)
    if dtype in (E4M3.dtype, E5M2.dtype, HIFLOAT8.code):
        return format_of(dtype).store(format_of(dtype).encode(values))
    limits = torch.iinfo(INTEGERS.get(dtype, dtype))
    return (
        values.double()
        .nan_to_num(0)
        .round()
        .clamp(limits.min, limits.max)
        .to(INTEGERS.get(dtype, dtype))
    )


def samples():
    floats = [E4M3.dtype, E5M2.dtype, HIFLOAT8.code]
    for dtype in FLOATS:
        for to in *INTEGERS, torch.int8, *floats:
            x, axis = wide_ranging(3, 5, 37, dtype=dtype), random.randrange(-3, 3)
            count = random.choice([1, x.shape[axis], x.shape[axis]])
            zero_type = random.choice([torch.int8, torch.uint8, torch.int32, torch.bfloat16])
            zeros = random.choice([None, *[torch.randint(100, (count,)).to(zero_type)] * 3])
            yield Call(
                x,
                (torch.rand(count) + 0.1).to(random.choice([dtype, torch.float32])),
                zeros,
                to,
                axis,
            )
        for to in torch.qint8, torch.quint4x2, random.choice(floats):
            for shape, axis in ((40,), 1), ((1, 5, 1), -2), ((1,), -1):
                scales, offsets = (4 * torch.randn(2, *shape)).to(dtype)
                x = torch.randint(-40, 40, (3, 5, 40)).to(dtype) / 4
                yield Call(x, scales, random.choice([offsets, None]), to, axis, False)
    yield Call(torch.randn(0, 8), torch.rand(8), None, torch.qint8)
    yield Call(
        torch.randn(11, 9208), 5 * torch.rand(9208), torch.randn(9208), torch.quint4x2, -1, False
    )
    yield Call(torch.arange(-300.0, 300).view(4, -1), torch.tensor([2.0]), None, torch.int8)


def bad_inputs():
    x, scales = torch.ones(4, 8), torch.ones(8)
    yield Call(x.int(), scales, None, torch.qint8), "self has dtype int32"
    yield Call(x, scales, None, torch.float16), "dtype is float16"
    yield Call(x, scales, None, torch.quint4x2), "dtype is 16"
    yield Call(x, scales, None, torch.qint8, 2), "axis is 2"
    yield Call(x, scales, None, torch.qint8, 0), "scales has shape"
    yield Call(x, scales, scales[1:].int(), torch.qint8), "zero_points has shape"
    yield Call(x, scales.half(), None, torch.qint8, -1, False), "scales has dtype"
    yield Call(x, scales, scales.int(), torch.qint8, -1, False), "zero_points has dtype"
    yield Call(x, scales, None, torch.qint8, -3, False), "axis is -3"
    yield Call(x[:, :4], scales[:4], None, torch.quint4x2, -1, False), "a multiple of 8"


def formula(x, scales, offsets, *_):
    return (
        torch.addcmul(offsets.float(), x, scales.float()).round_().clamp_(-128, 127).to(torch.int8)
    )


def make(rows):
    x, scales, offsets = torch.randn(rows, 4096), 40 * torch.rand(4096), torch.randn(4096)
    return Call(x.bfloat16(), scales.bfloat16(), offsets.bfloat16(), torch.qint8, -1, False)


OPERATORS = [
    Operator(
        "npu_quantize",
        reference,
        samples,
        bad_inputs,
        workloads=[Workload("npu_quantize", make, formula)],
    )
]
