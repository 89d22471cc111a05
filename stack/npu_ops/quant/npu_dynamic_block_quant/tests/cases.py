import random

import torch

from tests.operators._contract import FLOATS, Call, Operator, Workload, assert_close
from tests.operators._formats import (
    E4M3,
    E5M2,
    HIFLOAT8,
    format_of,
    tiles_of,
    to_integer,
    wide_ranging,
)


def reference(
    x,
    *,
    min_scale=0.0,
    round_mode="rint",
    dst_type=torch.int8,
    row_block_size=1,
    col_block_size=128,
    dst_type_max=0.0,
):
    to = None if dst_type == torch.int8 else format_of(dst_type)
    largest = dst_type_max or (to.largest if to else 127.0)
    peaks = tiles_of(x, row_block_size, col_block_size).abs().amax((-2, -1))
    scale = peaks / torch.tensor([largest])
    if min_scale > 0:
        scale = scale.clamp(max=1 / min_scale)
    spread = scale.repeat_interleave(row_block_size, -2).repeat_interleave(col_block_size, -1)
    values = x / spread[..., : x.shape[-2], : x.shape[-1]]
    return to.store(to.encode(values)) if to else to_integer(values), scale


def compare(call, got, want):
    assert_close(got[0], want[0])
    assert_close(got[1], want[1], steps=0)


def samples():
    yield Call(torch.randn(3, 300).half())
    hifloat8 = {"dst_type": HIFLOAT8.code, "round_mode": "round"}
    types = [{"dst_type": each} for each in (torch.int8, E4M3.dtype, E5M2.code)]
    for dtype in FLOATS:
        for options in *types, hifloat8 | {"dst_type_max": random.choice([0.0, 15.0])}:
            x = wide_ranging(2, 3, random.randint(1, 600), dtype=dtype)
            yield Call(
                x,
                min_scale=random.choice([0.0, 64.0]),
                row_block_size=random.choice([1, 1, 256]),
                col_block_size=random.choice([64, 128, 192, 256]),
                **options,
            )
    yield Call(torch.ones(0, 8).half())
    yield Call(torch.randn(2, 131, 200).bfloat16(), dst_type=E4M3.code, row_block_size=128)
    yield Call(wide_ranging(16, 6401, dtype=torch.bfloat16), col_block_size=192)
    yield Call(torch.randn(5, 64))


def bad_inputs():
    x = torch.ones(4, 128).half()
    yield Call(x[0]), "x has shape"
    yield Call(x[None, None]), "x has shape"
    yield Call(x.int()), "x has dtype int32"
    yield Call(x, dst_type=HIFLOAT8.code), "round_mode is 'rint'"
    for name, value in {
        "min_scale": -1.0,
        "round_mode": "round",
        "dst_type": torch.int32,
        "row_block_size": 0,
        "col_block_size": 100,
        "dst_type_max": 15.0,
    }.items():
        yield Call(x, **{name: value}), f"{name} is"


def formula(x, *, dst_type, row_block_size):
    blocks = x.float().view(-1, row_block_size, x.shape[1] // 128, 128)
    scale = blocks.abs().amax((1, 3), keepdim=True) / (127 if dst_type == torch.int8 else 448)
    values = blocks * (1 / scale)
    return (values.round() if dst_type == torch.int8 else values).to(dst_type), scale


def workload(name, dst_type, block_rows):
    def make(rows):
        x = torch.randn(rows, 4096).bfloat16()
        return Call(x, dst_type=dst_type, row_block_size=block_rows)

    return Workload(f"npu_dynamic_block_quant {name}", make, formula)


WORKLOADS = [workload("int8", torch.int8, 1), workload("FP8, 128 rows", E4M3.dtype, 128)]
OPERATORS = [
    Operator(
        "npu_dynamic_block_quant", reference, samples, bad_inputs, compare, workloads=WORKLOADS
    )
]
