import random

import torch
import torch.nn.functional as F

from tests.operators._contract import (
    FLOATS,
    BadValues,
    Call,
    Operator,
    Workload,
    for_product,
    random_counts,
)
from tests.operators._formats import (
    E2M1,
    E4M3,
    E5M2,
    HIFLOAT8,
    assert_codes_close,
    assert_mx_close,
    format_of,
    mx_dequantize,
    mx_quantize,
    to_integer,
)
from tests.operators._products import codes
from tests.operators._quant_formulas import int8_rows

MX = {"dequant_mode": 2, "quant_mode": 2, "weight_scale_dtype": 293, "x_scale_dtype": 293}


def reference(
    x,
    weight,
    weight_scale,
    x_scale,
    group_list,
    *,
    quant_mode=0,
    quant_dtype=None,
    group_list_type=0,
    x_dtype=None,
    **_,
):
    (weight,), (weight_scale,) = weight, weight_scale
    if quant_mode == 2:
        x = mx_dequantize(x, x_scale, format_of(x.dtype))
        weight = mx_dequantize(weight, weight_scale, format_of(weight.dtype), axis=1)
    else:
        if x_dtype == HIFLOAT8.code:
            x, weight = HIFLOAT8.decode(x), HIFLOAT8.decode(weight)
        x, weight = x.double() * x_scale[:, None], weight.double() * weight_scale[:, None]
    *parts, rest = x.tensor_split(
        (group_list.cumsum(0) if group_list_type else group_list).tolist()
    )
    gate, up = torch.cat([part.double() @ w.double() for part, w in zip(parts, weight)]).chunk(2, 1)
    values = F.pad(F.silu(gate) * up, (0, 0, 0, len(rest))).float()
    if quant_mode == 2:
        return mx_quantize(values, format_of(quant_dtype))
    to = quant_dtype and format_of(quant_dtype)
    scale = values.abs().amax(1) / (to.largest if to else 127)
    scaled = values / scale[:, None]
    return to.store(to.encode(scaled)) if to else to_integer(scaled), scale


def int8_call(counts, depth, columns, rows, scale_type=torch.float32):
    weight, scale = codes(len(counts), depth, columns), torch.rand(len(counts), columns) / 500
    x_scale = (torch.rand(rows) + 0.5) / 99
    return Call(
        codes(rows, depth), [weight], [scale.to(scale_type)], x_scale, counts, group_list_type=1
    )


def samples():
    for scale_type in FLOATS:
        rows = random.randint(5, 60)
        yield int8_call(random_counts(rows - 2, 4), random.randint(1, 99), 74, rows, scale_type)
    x, weight, ends = torch.randn(23, 70), torch.randn(3, 70, 256) / 8, torch.tensor([4, 4, 23])
    scales = [torch.rand(3, 256)], torch.rand(23) + 0.5
    yield Call(x.to(E4M3.dtype), [weight.to(E5M2.dtype)], *scales, ends, quant_dtype=E4M3.code)
    types = dict.fromkeys(["x_dtype", "weight_dtype", "quant_dtype"], HIFLOAT8.code)
    yield Call(HIFLOAT8.encode(x), [HIFLOAT8.encode(weight)], *scales, ends, **types)
    (x, x_scale), (weight, scale) = mx_quantize(x, E4M3), mx_quantize(weight, E4M3, axis=1)
    for to in E5M2, E2M1:
        yield Call(x, [weight], [scale], x_scale, ends, quant_dtype=to.code, **MX)
    yield int8_call(torch.tensor([90, 1, 9]), 200, 600, 100)


def compare(call, got, want):
    to = format_of(call.kwargs["quant_dtype"]) if "quant_dtype" in call.kwargs else None
    if "quant_mode" in call.kwargs:
        return assert_mx_close(got, want, to)
    assert_codes_close(got[0], want[0], to)
    torch.testing.assert_close(got[1], want[1], rtol=1e-5, atol=0)


def bad_inputs():
    good = int8_call(torch.tensor([1, 3]), 8, 6, 4)
    x, weight, scale, x_scale, counts = good.args
    yield Call(x.half(), weight, scale, x_scale, counts), "x has dtype"
    yield Call(x, weight * 2, scale, x_scale, counts), "must each hold one tensor"
    yield Call(x, [weight[0][..., :5]], scale, x_scale, counts), "N must be even"
    yield Call(x, [weight[0].int()], scale, x_scale, counts), "int4 operands are not implemented"
    yield Call(x, weight, [scale[0][:1]], x_scale, counts), "weight_scale has shape"
    yield Call(x, weight, scale, x_scale[:1], counts), "x_scale has shape"
    yield Call(x, weight, scale, x_scale, counts[:1]), "group_list has shape"
    yield BadValues(x, weight, scale, x_scale, counts * 2), r"group_list\[1\] is 6"
    yield Call(*good.args, bias=x_scale), "bias is reserved"
    yield Call(*good.args, smooth_scale=x_scale), "smooth_scale is not implemented"
    yield Call(*good.args, dequant_mode=1), "dequant_mode 1"
    yield Call(*good.args, quant_dtype=torch.half), "quant_dtype"


def make(rows):
    return int8_call(torch.full((8,), rows // 8), 1024, 2048, rows)


def formula(x, weight, weight_scale, x_scale, group_list, **_):
    """For groups of one size."""
    x, weight = for_product(x), for_product(weight[0])
    multiply = torch.mm if x.is_floating_point() else torch._int_mm
    sums = torch.stack([multiply(part, w) for part, w in zip(x.chunk(len(weight)), weight)])
    gate, up = ((sums * weight_scale[0][:, None]).flatten(0, 1) * x_scale[:, None]).chunk(2, 1)
    return int8_rows(F.silu(gate) * up)


NAME = "npu_grouped_matmul_swiglu_quant_v2"
OPERATORS = [
    Operator(
        NAME,
        reference,
        samples,
        bad_inputs,
        compare,
        workloads=[Workload(NAME, make, formula, (8, 512))],
    )
]
