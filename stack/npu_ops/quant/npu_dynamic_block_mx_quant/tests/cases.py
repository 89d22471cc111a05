import random

import torch
import torch.nn.functional as F

from tests.operators._contract import HALVES, Call, Operator, Workload, random_shape
from tests.operators._formats import (
    E2M1,
    E4M3,
    format_of,
    mx_quantize,
    random_mx_options,
    tiles_of,
    wide_ranging,
)


def in_pairs(scales):
    """Along the last dimension."""
    count = scales.shape[-1]
    return F.pad(scales, (0, count % 2)).unflatten(-1, ((count + 1) // 2, 2))


def reference(input, *, round_mode="rint", dst_type=296, scale_alg=0, dst_type_max=0.0):
    to, (rows, columns) = format_of(dst_type), input.shape[-2:]
    options = {"rounding": round_mode, "dst_type_max": dst_type_max, "block_size": 1024}
    stored, pairs = mx_quantize(tiles_of(input, 32, 32).flatten(-2), to, scale_alg, **options)
    codes = to.load(stored).unflatten(-1, (32, 32)).transpose(-3, -2).flatten(-4, -3).flatten(-2)
    scales = pairs[..., 0, 0]
    by_row = scales.repeat_interleave(32, -2)[..., :rows, :]
    by_column = scales.repeat_interleave(32, -1)[..., :columns]
    return (
        to.store(codes[..., :rows, :columns]),
        in_pairs(by_row),
        in_pairs(by_column.mT).transpose(-3, -2),
    )


def samples():
    for options in random_mx_options():
        if options.get("scale_alg") != 1 and options.get("dst_type_max", 0) in (0, 7):
            shape = *random_shape(0, 1), random.randint(1, 100), 2 * random.randint(1, 50)
            yield Call(wide_ranging(*shape, dtype=random.choice(HALVES)), **options)
    yield Call(torch.ones(2, 0, 4).half())
    sizes = 2.0 ** torch.randint(-9, 9, (4131,))
    yield Call((torch.randn(33, 4131) * sizes).bfloat16(), dst_type=E4M3.dtype)
    yield Call(torch.randn(40, 66).half(), dst_type=E2M1.code, scale_alg=2, dst_type_max=6.0)


def bad_inputs():
    x = torch.ones(4, 64).half()
    yield Call(x[0]), "input has shape"
    yield Call(x[None, None]), "input has shape"
    yield Call(x[:, :7]), "input has shape.*even"
    yield Call(x.float()), "input has dtype float32"
    yield Call(x, dst_type=E4M3.code, scale_alg=1), "scale_alg is 1"
    yield Call(x, dst_type=E4M3.code, scale_alg=2), "scale_alg is 2"
    for name, value in {"round_mode": "up", "dst_type": 290, "dst_type_max": 8.0}.items():
        yield Call(x, **{name: value}), name


def formula(x, dst_type):
    tiles = x.float().view(-1, 32, x.shape[1] // 32, 32)
    peaks = tiles.abs().amax((1, 3), keepdim=True)
    scales = ((peaks.view(torch.int32) >> 23) - 8).clamp(min=0)
    y = (tiles * ((254 - scales) << 23).view(torch.float32)).clamp(-448, 448).to(dst_type)
    return y, scales.to(torch.uint8)


def make(rows):
    return Call(torch.randn(rows, 4096).bfloat16(), dst_type=E4M3.dtype)


NAME = "npu_dynamic_block_mx_quant"
OPERATORS = [
    Operator(NAME, reference, samples, bad_inputs, workloads=[Workload(NAME, make, formula)])
]
