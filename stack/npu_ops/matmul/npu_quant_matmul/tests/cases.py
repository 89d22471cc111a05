import random

import torch

from tests.operators._contract import FLOATS, Call, Operator, Workload, assert_close, for_product
from tests.operators._formats import (
    FP8,
    HIFLOAT8,
    assert_codes_close,
    format_of,
    mx_dequantize,
    mx_quantize,
    to_integer,
)
from tests.operators._products import codes, offset_of, pack_scale, scale_of, spread, unpack_int4

MX = {"scale_dtype": 293, "pertoken_scale_dtype": 293, "group_sizes": [1, 1, 32]}
AS_HIFLOAT8 = {"x1_dtype": HIFLOAT8.code, "x2_dtype": HIFLOAT8.code}


def values_of(operand, code):
    return (HIFLOAT8.decode(operand) if code == HIFLOAT8.code else unpack_int4(operand)).double()


def blockwise(left, right, scale, pertoken_scale):
    rows, depth = left.shape[-2:]
    run = 1 if pertoken_scale.shape[-2] == rows else 128
    left = left * spread(spread(pertoken_scale, rows, run).mT, depth, 128).mT
    return left @ (right * spread(spread(scale, depth, 128).mT, right.shape[-1], 128).mT)


def reference(
    x1,
    x2,
    scale,
    *,
    offset=None,
    pertoken_scale=None,
    bias=None,
    output_dtype=torch.int8,
    x1_dtype=None,
    **_,
):
    if scale.dtype == torch.uint8:
        left = mx_dequantize(x1, pertoken_scale, format_of(x1.dtype))
        y = left @ mx_dequantize(x2, scale, format_of(x2.dtype), axis=-2)
    elif scale.dim() > 1:
        y = blockwise(values_of(x1, x1_dtype), values_of(x2, x1_dtype), scale, pertoken_scale)
    else:
        y = values_of(x1, x1_dtype) @ values_of(x2, x1_dtype)
        if bias is not None and (bias.dtype == torch.int32 or scale.dtype == torch.int64):
            y, bias = y + bias, None
        if output_dtype != torch.int32:
            y = y * scale_of(scale) * (1 if pertoken_scale is None else pertoken_scale[:, None])
    if offset is None:
        offset = offset_of(scale) if output_dtype == torch.int8 else 0
    y = y + offset + (0 if bias is None else bias)
    return to_integer(y) if output_dtype == torch.int8 else y.to(output_dtype)


def packed_samples():
    x1, x2, scale = codes(9, 50), codes(50, 37), torch.rand(37) * 1e-3
    packed = pack_scale(scale, torch.randint(-256, 256, (37,)))
    yield Call(x1, x2, packed)
    yield Call(x1, x2, packed, output_dtype=torch.float16)
    x1, x2 = HIFLOAT8.encode(torch.randn(9, 50)), HIFLOAT8.encode(torch.randn(50, 37))
    options = {"output_dtype": torch.bfloat16, "bias": torch.randn(37), **AS_HIFLOAT8}
    yield Call(x1, x2, packed, **options)
    yield Call(x1, x2, scale, pertoken_scale=torch.rand(1), **options)


def block_samples():
    for convert, options in (
        (lambda t: t.to(FP8[0].dtype), {"group_sizes": [1, 128, 128]}),
        (HIFLOAT8.encode, {"group_sizes": [128, 128, 128], **AS_HIFLOAT8}),
        (lambda t: (t * 20).char(), {"bias": torch.randn(150)}),
    ):
        for batch, rows in ((), 3), ((2,), 131):
            x1, x2 = convert(torch.randn(*batch, rows, 300)), convert(torch.randn(*batch, 300, 150))
            row_blocks = -(-rows // options.get("group_sizes", [1])[0])
            token_scale = torch.rand(*batch, row_blocks, 3)
            yield Call(
                x1,
                x2,
                torch.rand(*batch, 3, 2),
                pertoken_scale=token_scale,
                output_dtype=torch.bfloat16,
                **options,
            )


def samples():
    for dtype in *FLOATS, torch.int8, torch.int32:
        for rows, depth, columns in [random.randint(1, 70) for _ in range(3)], (19, 2100, 70):
            batches = (
                random.choice([((), ()), ((2,), ()), ((2, 1), (3,))]) if depth < 99 else ((), ())
            )
            options = {"output_dtype": dtype, "bias": codes(columns).int()}
            if dtype in FLOATS:
                options["pertoken_scale"] = torch.rand(rows)
                options["bias"] = random.choice(
                    [None, options["bias"], torch.randn(columns).to(dtype)]
                )
            elif dtype == torch.int8:
                options["offset"] = torch.randn(random.choice([1, columns]))
            scale = torch.rand(random.choice([1, columns])) * 1e-3
            yield Call(
                codes(*batches[0], rows, depth),
                codes(*batches[1], depth, columns),
                scale,
                **options,
            )
    yield from packed_samples()
    yield from block_samples()
    for to, dtype in zip(FP8, FLOATS):
        rows, depth, columns = (random.randint(2, 150) for _ in range(3))
        x1, x1_scale = mx_quantize(torch.randn(rows, depth), to)
        x2, x2_scale = mx_quantize(torch.randn(depth, columns), FP8[0], axis=-2)
        yield Call(x1, x2, torch.rand(columns) * 1e-7, output_dtype=dtype)
        yield Call(x1, x2, x2_scale, pertoken_scale=x1_scale, output_dtype=dtype, **MX)


def compare(call, got, want):
    (assert_codes_close if want[0].dtype == torch.int8 else assert_close)(got[0], want[0])


def bad_inputs():
    x1, x2, scale = codes(4, 6), codes(6, 8), torch.ones(8)
    yield Call(x1.float(), x2, scale), "x1 has dtype"
    yield Call(x1[:0], x2, scale), "x1 has shape"
    yield Call(x1, x2[:5], scale), "x2 has shape"
    yield Call(x1, x2, scale[:3]), "scale has shape"
    yield Call(x1, x2, scale, pertoken_scale=scale), "pertoken_scale has shape"
    yield Call(x1, x2, scale, output_dtype=torch.int64), "output_dtype"
    yield Call(x1, x2, scale, y_scale=scale), "y_scale needs an E4M3FN x1"
    yield Call(x1, x2, scale, group_sizes=[1, 128, 128]), "group_sizes"
    blocks = {"pertoken_scale": torch.ones(4, 1), "output_dtype": torch.bfloat16}
    yield Call(x1, x2, torch.ones(2, 1), **blocks), "scale has shape"
    yield Call(x1, x2, torch.ones(1, 1), group_sizes=[1, 64, 64], **blocks), "group_sizes is"
    yield Call(x1, x2[:, :1].int(), scale, output_dtype=torch.half), "int8 by int4 needs offset"


def make(rows):
    x1, x2 = codes(rows, 2048), codes(2048, 2048)
    return Call(
        x1, x2, torch.rand(2048), pertoken_scale=torch.rand(rows), output_dtype=torch.bfloat16
    )


def formula(x1, x2, scale, *, pertoken_scale, output_dtype):
    x1, x2 = for_product(x1), for_product(x2)
    sums = x1 @ x2 if x1.is_floating_point() else torch._int_mm(x1, x2)
    return (sums * scale * pertoken_scale[:, None]).to(output_dtype)


OPERATORS = [
    Operator(
        "npu_quant_matmul",
        reference,
        samples,
        bad_inputs,
        compare,
        workloads=[Workload("npu_quant_matmul", make, formula, (1, 8, 512))],
    )
]
