import itertools
import random

import torch

from tests.operators import _quant_formulas as plain
from tests.operators._contract import (
    HALVES,
    BadValues,
    Call,
    Operator,
    Workload,
    assert_close,
    for_product,
    random_counts,
    random_shape,
)
from tests.operators._formats import (
    E2M1,
    E4M3,
    FP8,
    as_e8m0,
    assert_codes_close,
    assert_mx_close,
    format_of,
    mx_quantize,
    pack_nibbles,
    to_integer,
    unpack_nibbles,
)


def rotated(x, rotation):
    runs = x.double().unflatten(-1, (-1, 1, rotation.shape[-1]))
    if rotation.dim() == 2:
        runs = runs.squeeze(-2)
    return (runs @ rotation.double()).reshape(x.shape).float()


def reference(
    x,
    rotation,
    *,
    alpha=None,
    dst_dtype=None,
    round_mode="rint",
    scale_alg=0,
    dst_type_max=0.0,
    group_list=None,
    group_list_type=0,
    **_,
):
    if dst_dtype in (None, torch.int8, torch.quint4x2):
        z, int4 = rotated(x, rotation), dst_dtype == torch.quint4x2
        scale = z.abs().amax(-1) / torch.tensor([7.0 if int4 else 127.0])
        y = to_integer(z / scale[:, None], 4 if int4 else 8)
        return pack_nibbles(y).view(torch.int32) if int4 else y, scale

    if group_list is None:
        z = rotated(x, rotation)
    else:
        ends = (group_list.cumsum(0) if group_list_type else group_list).tolist()
        z = torch.zeros(x.shape)  # Rows beyond the groups come out as zeros too.
        for start, end, matrix in zip([0, *ends], ends, rotation):
            z[start:end] = rotated(x[start:end], matrix)
    blocks = z.bfloat16().unflatten(-1, (-1, 32))
    if alpha is not None and 0 < alpha < 1:
        limit = blocks.abs().amax(-1, keepdim=True) * alpha
        blocks = blocks.clamp(-limit, limit)
    options = {"rounding": round_mode, "dst_type_max": dst_type_max}
    return as_e8m0(mx_quantize(blocks.flatten(-2), format_of(dst_dtype), scale_alg, **options))


def compare(call, got, want):
    if want[1].dtype != torch.float32:
        return assert_mx_close(got, want, format_of(call.kwargs["dst_dtype"]), cancels=True)
    codes = [
        y if y.dtype == torch.int8 else (unpack_nibbles(y.view(torch.uint8)) ^ 8)
        for y in (got[0], want[0])
    ]
    assert_codes_close(*codes)
    return assert_close(got[1], want[1], scale=0)


def sample(shape, rotation_shape, **options):
    dtype = random.choice(HALVES)
    return Call(torch.randn(shape).to(dtype), torch.randn(rotation_shape).to(dtype), **options)


def mx_sample(options):
    size, runs = random.choice([32, 64, 128, 256]), random.randint(1, 5)
    shape, rotations = [*random_shape(), runs * size], random.choice([[], [runs]])
    if random.random() < 0.5:
        options["alpha"] = torch.tensor([random.choice([0.3, 0.9, 0.0, 1.5])]).bfloat16()
    if random.random() < 0.5:
        shape, kind = [random.randint(2, 60), shape[-1]], random.randint(0, 1)
        counts = random_counts(shape[0] - random.randint(0, 2), 4)
        options.update(group_list=counts if kind else counts.cumsum(0), group_list_type=kind)
        rotations = [4, *rotations]
    return sample(shape, [*rotations, size, size], **options)


def samples():
    for dst_dtype in None, torch.int8, torch.quint4x2:
        for rows, width, size in (5, 128, 16), (27, 136, 17), (30, 400, 200):
            yield sample([rows, width], [size, size], dst_dtype=dst_dtype)
    yield sample([2, 2048], [1024, 1024], axis=1, round_mode=None, transpose_y=None)
    yield sample([26, 4096], [64, 64])
    for to, scale_alg in itertools.product(FP8, (0, 1)):
        for code in to.code, to.dtype:
            yield mx_sample({"dst_dtype": code, "scale_alg": scale_alg})
    for mode in "rint", "round", "floor":
        yield mx_sample({"dst_dtype": E2M1.code, "round_mode": mode})
        yield mx_sample(
            {"dst_dtype": E2M1.code, "scale_alg": 2, "dst_type_max": random.choice([6.0, 7.0, 9.5])}
        )
    yield sample(
        [25, 4128], [129, 32, 32], dst_dtype=E4M3.code, alpha=torch.tensor([0.7]).bfloat16()
    )
    yield sample([3, 64], [32, 32], dst_dtype=E2M1.code)


def bad_inputs():
    x, rotation, mx = torch.ones(4, 128).half(), torch.ones(32, 32).half(), {"dst_dtype": 24}
    alpha, ends = torch.ones(1).bfloat16(), torch.tensor([1, 4])
    yield Call(x.float(), rotation.float()), "x has dtype"
    yield Call(x, rotation.bfloat16()), "rotation has dtype"
    yield Call(x[:, :64], rotation), "x has shape.*128 to 16000"
    yield Call(x[None], rotation), "x has shape"
    for shape in (8, 8), (48, 48), (16, 32), (4, 32, 32), (0, 0):
        yield Call(x, x.new_ones(shape)), "rotation has shape"
    for shape in (16, 16), (256, 256), (3, 32, 32), (32,):
        yield Call(x, x.new_ones(shape), **mx), "rotation has shape"
    yield Call(x, rotation, alpha=alpha), "alpha is not taken"
    yield Call(x, rotation, group_list=ends), "group_list is not taken"
    yield Call(x, rotation, alpha=alpha.half(), **mx), "alpha has dtype"
    yield Call(x, rotation, group_list=ends, **mx), "rotation has shape"
    both = torch.stack([rotation, rotation])
    yield Call(x, both, group_list=ends.int(), **mx), "group_list has dtype"
    yield BadValues(x, both, group_list=ends + 1, **mx), r"group_list\[1\] is 5"
    yield Call(x, rotation, dst_dtype=296, scale_alg=2), "dst_type_max"
    wrong = {
        "dst_dtype": 297,
        "axis": 0,
        "round_mode": "floor",
        "scale_alg": 1,
        "dst_type_max": 6.0,
        "transpose_y": True,
        "group_list_type": 2,
    }
    for name, value in wrong.items():
        yield Call(x, rotation, **{name: value}), name


def make(size, **options):
    return lambda rows: Call(
        torch.randn(rows, 4096).bfloat16(), torch.randn(size, size).bfloat16(), **options
    )


def formula(x, rotation, dst_dtype=None):
    z = (for_product(x).view(-1, len(rotation)) @ for_product(rotation)).view(x.shape)
    return plain.mx_e2m1(z.bfloat16()) if dst_dtype else plain.int8_rows(z.float())


NAME = "rotate_quant"
WORKLOADS = [
    Workload(f"{NAME} int8, K=64", make(64), formula),
    Workload(f"{NAME} FP4, K=32", make(32, dst_dtype=E2M1.code), formula),
]
OPERATORS = [Operator(NAME, reference, samples, bad_inputs, compare, workloads=WORKLOADS)]
