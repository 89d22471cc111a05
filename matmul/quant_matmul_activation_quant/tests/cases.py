import random

import torch
import torch.nn.functional as F

from tests.operators._contract import NARROW_PRODUCTS, Call, Operator, Workload
from tests.operators._formats import (
    E4M3,
    FP8,
    assert_mx_close,
    format_of,
    mx_dequantize,
    mx_quantize,
)

SCALE_DTYPE = getattr(torch, "float8_e8m0fnu", torch.uint8)
SCALES_AS_BYTES = {"x1scale_dtype": 293, "x2scale_dtype": 293}


def reference(
    x1, x2, x2_scale, *, x1_scale, bias=None, activation_type="gelu_tanh", scale_alg=0, **_
):
    to = format_of(x1.dtype)
    v = mx_dequantize(x1, x1_scale, to) @ mx_dequantize(x2, x2_scale, E4M3, axis=-2)
    v = (v if bias is None else v + bias).float()
    if activation_type == "gelu_tanh":
        v = v / (1 + torch.exp(-1.595769121 * (v + 0.044715 * v**3)))
    else:
        v = 0.5 * v * (1 + torch.erf(v / 2**0.5))
    y, scale = mx_quantize(v.bfloat16(), to, scale_alg)
    return y, scale.view(SCALE_DTYPE)


def make(rows, depth=2048, columns=2048, to=E4M3, batches=((), ()), **options):
    x1, x1_scale = mx_quantize(torch.randn(*batches[0], rows, depth), to)
    x2, x2_scale = mx_quantize(torch.randn(*batches[1], depth, columns) / depth**0.5, E4M3, axis=-2)
    return Call(x1, x2, x2_scale, x1_scale=x1_scale, **SCALES_AS_BYTES, **options)


def samples():
    sizes = [
        (random.randint(1, 20), random.randint(2, 150), random.randint(2, 150)) for _ in range(6)
    ]
    batches = [((), ()), ((3,), ()), ((2, 1), (3,))]
    for index, (rows, depth, columns) in enumerate([*sizes, (2, 1100, 200), (70, 1100, 130)]):
        yield make(
            rows,
            depth,
            columns,
            random.choice(FP8),
            batches[index % 3 if index < 6 else 0],
            bias=random.choice([None, torch.randn(*([3, 1] if index in (1, 4) else []), columns)]),
            activation_type=random.choice(["gelu_tanh", "gelu_erf"]),
            scale_alg=random.randint(0, 1),
        )


def compare(call, got, want):
    assert_mx_close(got, want, format_of(want[0].dtype))


def bad_inputs():
    good = make(4, 64, 8)
    x1, x2, x2_scale = good.args
    for pattern, option in {
        "x1_scale": {"x1_scale": None},
        "x2_scale has dtype": {"x2scale_dtype": None},
        "x1_dtype": {"x1_dtype": torch.float32},
        "output_dtype": {"output_dtype": torch.float8_e5m2},
        "bias has shape": {"bias": torch.ones(7)},
        "group_sizes": {"group_sizes": [1, 1, 64]},
        "activation_type": {"activation_type": "relu"},
        "round_mode": {"round_mode": "floor"},
        "scale_alg": {"scale_alg": 2},
    }.items():
        yield Call(*good.args, **{**good.kwargs, **option}), pattern
    yield Call(x1, x2[:32], x2_scale, **good.kwargs), "x2 has shape"
    yield Call(x1, x2, x2_scale[:, :7], **good.kwargs), "x2_scale has shape"


def scaled_rows(x, scale, dtype):
    """[rows, K] and [rows, K / 64, 2]."""
    factors = (scale.int() << 23).view(torch.float32).to(dtype)
    return (x.to(dtype).unflatten(1, (-1, 2, 32)) * factors[..., None]).flatten(1)


def scaled_columns(x, scale, dtype):
    factors = (scale.int() << 23).view(torch.float32).to(dtype).mT.contiguous()
    return (x.to(dtype).unflatten(0, (-1, 2, 32)) * factors[:, :, None]).flatten(0, 2)


def formula(x1, x2, x2_scale, *, x1_scale, **_):
    """With a bfloat16 product where that is faster. It rounds once more than the operator does."""
    dtype = torch.bfloat16 if NARROW_PRODUCTS[torch.bfloat16] else torch.float32
    v = scaled_rows(x1, x1_scale, dtype) @ scaled_columns(x2, x2_scale, dtype)
    blocks = F.gelu(v, approximate="tanh").float().unflatten(1, (-1, 32))
    scale = ((blocks.abs().amax(-1, keepdim=True).view(torch.int32) >> 23) - 8).clamp(min=0)
    y = (blocks * (254 - scale << 23).view(torch.float32)).clamp(-448, 448)
    return y.to(torch.float8_e4m3fn), scale.byte()


OPERATORS = [
    Operator(
        "quant_matmul_activation_quant",
        reference,
        samples,
        bad_inputs,
        compare,
        workloads=[Workload("quant_matmul_activation_quant", make, formula, (1, 8, 512))],
    )
]
