import random

import torch

from tests.operators._contract import Call, Operator, Workload, for_product
from tests.operators._formats import (
    E4M3,
    E5M2,
    HIFLOAT8,
    assert_codes_close,
    format_of,
    mx_dequantize,
    mx_quantize,
)
from tests.operators._products import codes, compare_products, pack_scale, scale_of

RESULT_TYPES = {1: torch.float16, 27: torch.bfloat16}
MX = {"x1_scale_dtype": 293, "x2_scale_dtype": 293, "group_sizes": [0, 0, 32]}


def reference(x1, x2, *, dtype, x2_scale, x1_scale=None, perm_x2=(0, 1, 2), x1_dtype=None, **_):
    if x2_scale.dtype == torch.uint8:
        of = format_of(x1_dtype or x1.dtype)
        x1 = mx_dequantize(x1, x1_scale, of)
        x2 = mx_dequantize(x2, x2_scale, of, axis=perm_x2[1])
        factors = 1
    elif x1_dtype == HIFLOAT8.code:
        x1, x2, factors = HIFLOAT8.decode(x1), HIFLOAT8.decode(x2), scale_of(x2_scale)
    else:
        factors = x1_scale.reshape(len(x1), -1, 1).double() * x2_scale
    y = torch.einsum("mbk,bkn->mbn", x1.double(), x2.double().permute(perm_x2)) * factors
    return HIFLOAT8.encode(y) if dtype == 34 else y.to(RESULT_TYPES[dtype])


def mx_call(to, permuted, rows=7, batch=3, depth=128, columns=38):
    x1, x1_scale = mx_quantize(torch.randn(rows, batch, depth), to)
    shape = (batch, columns, depth) if permuted else (batch, depth, columns)
    x2, x2_scale = mx_quantize(torch.randn(shape), to, axis=2 if permuted else 1)
    options = {"x1_dtype": to.code, "x2_dtype": to.code} if to.packed else {}
    options["perm_x2"] = [0, 2, 1] if permuted else [0, 1, 2]
    dtype = random.choice([1, 27])
    return Call(
        x1.contiguous(),
        x2.contiguous(),
        dtype=dtype,
        x1_scale=x1_scale,
        x2_scale=x2_scale,
        **MX,
        **options,
    )


def int8_call(rows, batch, depth, columns):
    scales = {"x1_scale": torch.rand(rows, batch), "x2_scale": torch.rand(batch, columns) / 99}
    return Call(codes(rows, batch, depth), codes(batch, depth, columns), dtype=27, **scales)


def samples():
    yield int8_call(random.randint(2, 12), 3, 96, 48)
    for permuted in False, True:
        yield mx_call(E4M3, permuted, rows=random.randint(1, 40))
    for first, second in (E4M3, E5M2), (E5M2, E4M3):
        rows = random.randint(1, 20)
        x1, x2 = (
            torch.randn(rows, 2, 512).to(first.dtype),
            torch.randn(2, 512, 128).to(second.dtype),
        )
        yield Call(x1, x2, dtype=1, x1_scale=torch.rand(rows), x2_scale=torch.rand(128))
    for dtype in 1, 27, 34:
        rows, depth, columns = (random.randint(1, 50) for _ in range(3))
        x1, x2 = map(HIFLOAT8.encode, (torch.randn(rows, 2, depth), torch.randn(2, depth, columns)))
        types = {"x1_dtype": HIFLOAT8.code, "x2_dtype": HIFLOAT8.code}
        yield Call(x1, x2, dtype=dtype, x2_scale=pack_scale(torch.rand(columns)), **types)
    yield int8_call(70, 4, 256, 128)


def compare(call, got, want):
    if call.kwargs["dtype"] == 34:
        return assert_codes_close(got[0], want[0], HIFLOAT8)
    compare_products(call, got, want)


def bad_inputs():
    good = int8_call(2, 3, 32, 16)
    x1, x2 = good.args
    yield Call(x1.half(), x2, **good.kwargs), "x1 has dtype"
    yield Call(x1, x2[:1], **good.kwargs), "its batch must be that of x1"
    yield Call(x1[..., :8], x2[:, :8], **good.kwargs), "32 must divide its K"
    for pattern, option in {
        "dtype is 0": {"dtype": 0},
        r"\(dtype\) has dtype float16": {"dtype": 1},
        "bias is reserved": {"bias": torch.ones(16)},
        "x1_scale is null": {"x1_scale": None},
        "x2_scale has shape": {"x2_scale": torch.ones(16)},
        "perm_x1 is": {"perm_x1": [0, 1, 2]},
        "batch_split_factor is 3": {"batch_split_factor": 3},
        "group_sizes is only for MX": {"group_sizes": [1, 1, 32]},
    }.items():
        yield Call(x1, x2, **{**good.kwargs, **option}), pattern
    yield Call(x1.view(E4M3.dtype), x2.view(E4M3.dtype), **good.kwargs), "K = 512 and N = 128"
    mx = mx_call(E4M3, False)
    yield Call(*mx.args, **{**mx.kwargs, "group_sizes": None}), "MX needs group_sizes"


def formula(x1, x2, *, dtype, x1_scale, x2_scale):
    x1, x2 = for_product(x1), for_product(x2)
    multiply = torch.mm if x1.is_floating_point() else torch._int_mm
    rows = x1.transpose(0, 1).contiguous()
    sums = torch.stack([multiply(left, right) for left, right in zip(rows, x2)], 1)
    return (sums * x1_scale[..., None] * x2_scale).to(RESULT_TYPES[dtype])


def make(rows):
    return int8_call(rows, 16, 512, 128)


OPERATORS = [
    Operator(
        "transpose_quant_batch_mat_mul",
        reference,
        samples,
        bad_inputs,
        compare,
        workloads=[Workload("transpose_quant_batch_mat_mul", make, formula, (8, 512))],
    )
]
