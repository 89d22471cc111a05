import math
import random
from functools import partial

import torch
import torch.nn.functional as F

from tests.operators import _quant_formulas as plain
from tests.operators._contract import (
    FLOATS,
    HALVES,
    Call,
    Operator,
    Workload,
    assert_close,
    random_counts,
    random_shape,
)
from tests.operators._folders import cases_of
from tests.operators._formats import (
    E2M1,
    E4M3,
    FP4,
    FP8,
    HIFLOAT8,
    as_e8m0,
    assert_codes_close,
    assert_mx_close,
    format_of,
    mx_quantize,
)

swiglu = cases_of("swiglu_group")


def quantize_blocks(v, to, round_scale):
    blocks = v.unflatten(-1, (v.shape[-1] // 128, 128))
    peak = blocks.nan_to_num(0, 0, 0).abs().amax(-1, keepdim=True).clamp(min=1e-4)
    largest = torch.tensor(to.largest)
    scale = peak * (1 / largest)
    if round_scale:
        scale = (2 ** scale.double().log2().ceil()).float()
    scaled = blocks / scale if round_scale else blocks * (largest / peak)
    special = torch.where(scaled.isnan() | (to is E4M3), 0x7F, 0x7C) + 0x80 * (scaled < 0)
    codes = torch.where(scaled.isfinite(), to.encode(scaled), special.to(torch.uint8))
    return to.store(codes.flatten(-2)), scale.squeeze(-1)


def quantize_groups(v, group_index, scale, dst_type_max):
    """With no `scale`, the dynamic mode."""
    rows, start = v.reshape(-1, v.shape[-1]), 0
    counts = [len(rows)] if group_index is None else group_index.tolist()
    y, y_scale = torch.zeros(rows.shape, dtype=torch.uint8), torch.zeros(len(counts))
    for k, count in enumerate(counts):
        group = rows[start : start + count]
        if len(group) == 0:
            continue
        peak, top = group.abs().max().clamp(min=1e-8), torch.tensor(dst_type_max)
        y_scale[k] = peak / top
        factor = 1 / y_scale[0] if group_index is None else top / peak
        y[start : start + count] = HIFLOAT8.encode(group * (factor if scale is None else scale[k]))
        start += count
    return y.view(v.shape), y_scale if scale is None else y_scale[:0]


def zero_unless(live, tensor):
    raw = tensor.view(torch.uint8) if tensor.element_size() == 1 else tensor
    live = live if live.dim() == tensor.dim() else live.unsqueeze(-1)
    return torch.where(live, raw, 0).view(tensor.dtype)


def reference(
    x,
    weight=None,
    group_index=None,
    scale=None,
    *,
    dst_type=291,
    quant_mode=0,
    block_size=0,
    round_scale=False,
    clamp_limit=-1.0,
    dst_type_max=15.0,
    output_origin=False,
    alpha=1.0,
    bias=0.0,
):
    gate, up = swiglu.clamped_halves(x, clamp_limit)
    a = gate / (1 + torch.exp(-alpha * gate)) * (up + bias if bias else up)
    origin = a.to(x.dtype)
    v = origin.float() if quant_mode == 5 else a
    if weight is not None:
        v = v * weight.float().reshape(*x.shape[:-1], 1)

    if quant_mode in (2, 3):
        results = quantize_groups(v, group_index, scale if quant_mode == 2 else None, dst_type_max)
        return *results, origin if output_origin else x.new_empty(0)
    to = format_of(dst_type)
    if quant_mode == 0:
        results = quantize_blocks(v + 0.0, to, round_scale)
    elif to.packed:
        results = as_e8m0(mx_quantize(v.to(x.dtype), to))
    elif quant_mode == 1:
        results = as_e8m0(mx_quantize(v + 0.0, to, 1, least_peak=1e-4, non_finite_code=0x7F))
    else:
        results = as_e8m0(mx_quantize(v.to(x.dtype), to, 1, non_finite_code=0x7F))
    y, y_scale, origin = map(
        partial(zero_unless, swiglu.live_mask(x, group_index)), (*results, origin)
    )
    return y, y_scale, origin if output_origin else x.new_empty(0)


def compare(call, got, want):
    mode = call.kwargs.get("quant_mode", 0)
    to = HIFLOAT8 if mode in (2, 3) else format_of(call.kwargs.get("dst_type", 291))
    if mode in (1, 5):
        assert_mx_close(got[:2], want[:2], to)
    else:
        assert_codes_close(got[0], want[0], to)
        assert_close(got[1], want[1], scale=0)
    assert_close(got[2], want[2])


def sample(shape, dtype, **options):
    rows, mode = math.prod(shape[:-1]), options["quant_mode"]
    weight = random.choice([None, torch.randn(rows), torch.randn(rows, 1)])
    counts = random.choice([None, random_counts(random.randint(0, rows + 2), 3)])
    scale = torch.rand(1 if counts is None else 3) * 100 if mode == 2 else None
    if mode == 5:
        counts, weight = None, weight if weight is None else weight.to(random.choice(FLOATS))
    options = {
        "clamp_limit": random.choice([-1.0, 2.0]),
        "output_origin": random.random() < 0.7,
        **options,
    }
    return Call((3 * torch.randn(shape)).to(dtype), weight, counts, scale, **options)


def samples():
    def shape(multiple):
        return [*random_shape(1, 2), multiple * random.randint(1, 20)]

    mx = {"round_scale": True, "block_size": 32}
    yield sample([70, 1536], torch.bfloat16, quant_mode=0, output_origin=True)
    for dtype in HALVES:
        for to in FP8:
            for rounds in False, True:
                yield sample(shape(256), dtype, quant_mode=0, dst_type=to.dtype, round_scale=rounds)
            v2 = random.choice([{}, {"alpha": 1.702, "bias": 1.0}])
            yield sample(shape(64)[-2:], dtype, quant_mode=5, dst_type=to.code, **mx, **v2)
        for to in *FP8, *FP4:
            yield sample(shape(256), dtype, quant_mode=1, dst_type=to.code, **mx)
    yield sample([0, 256], torch.float16, quant_mode=0)
    yield sample([0, 10], torch.float16, quant_mode=1, dst_type=E4M3.code, **mx)
    yield sample([5, 20736], torch.float16, quant_mode=1, dst_type=E2M1.code, **mx)
    for mode in 2, 3:
        for dtype in FLOATS:
            yield sample([*random_shape(), 2 * random.randint(1, 70)], dtype, quant_mode=mode)
        yield sample([24, 4998], torch.bfloat16, quant_mode=mode, dst_type_max=224.0)


def bad_inputs():
    x, counts = torch.ones(4, 256).half(), torch.tensor([1, 2])
    mx, v2 = {"quant_mode": 1, "round_scale": True}, {"quant_mode": 5, "round_scale": True}
    yield Call(x[:, :128]), "x has shape.*multiple of 256"
    yield Call(x[:, :32], **v2), "x has shape.*multiple of 64"
    yield Call(x[0]), "x has"
    yield Call(x[:0], quant_mode=3), "x has.*empty"
    yield Call(x.float()), "x has dtype float32"
    yield Call(x, torch.ones(3)), "weight has shape"
    yield Call(x, torch.ones(4).half()), "weight has dtype"
    yield Call(x, None, counts.int()), "group_index has dtype"
    yield Call(x, None, counts, **v2), "group_index is not taken"
    yield Call(x, None, None, torch.ones(1), **v2), "scale is not taken"
    yield Call(x, quant_mode=2), "scale is required"
    yield Call(x, None, counts, torch.ones(3), quant_mode=2), "scale has shape"
    yield Call(x, quant_mode=4), "quant_mode"
    yield Call(x, quant_mode=1), "round_scale"
    yield Call(x, block_size=128, **mx), "block_size"
    yield Call(x, dst_type=E2M1.code), "dst_type"
    yield Call(x, dst_type=36), "dst_type"
    yield Call(x, dst_type=torch.float32, **mx), "dst_type"
    yield Call(x, quant_mode=3, dst_type_max=0.0), "dst_type_max"
    yield Call(x, clamp_limit=0.0), "clamp_limit"
    yield Call(x, clamp_limit=math.inf, **v2), "clamp_limit"
    yield Call(x, bias=1.0), "bias"
    yield Call(x, alpha=0.0, **v2), "alpha"


def activated(x):
    gate, up = x.float().chunk(2, -1)
    return F.silu(gate) * up


def block_formula(x):
    blocks = activated(x).unflatten(-1, (-1, 128))
    peak = blocks.abs().amax(-1, keepdim=True).clamp(min=1e-4)
    return (blocks * (448 / peak)).to(plain.E4M3), peak / 448


def dynamic_formula(x):
    v = activated(x)
    scale = v.abs().max().clamp(min=1e-8) / 15
    return plain.hifloat8(v * (1 / scale)), scale


def workload(name, formula, **options):
    def make(rows):
        scale = [None, None, torch.tensor([3.0])] if options["quant_mode"] == 2 else []
        return Call(torch.randn(rows, 8192).bfloat16(), *scale, **options)

    def peer(x, weight=None, group_index=None, scale=None, **_):
        return formula(x) if scale is None else formula(x, scale)

    return Workload(f"swiglu_group_quant {name}", make, peer)


MX = {"round_scale": True, "dst_type": E4M3.code}
WORKLOADS = [
    workload("0, FP8 blocks", block_formula, quant_mode=0, dst_type=E4M3.code),
    workload(
        "1, MX FP8", lambda x: plain.mx_fp8(activated(x), least_peak=1e-4), quant_mode=1, **MX
    ),
    workload(
        "1, MX FP4",
        lambda x: plain.mx_e2m1(activated(x).to(x.dtype)),
        quant_mode=1,
        **MX | {"dst_type": E2M1.code},
    ),
    workload(
        "2, static HiFloat8", lambda x, scale: plain.hifloat8(activated(x) * scale), quant_mode=2
    ),
    workload("3, dynamic HiFloat8", dynamic_formula, quant_mode=3),
    workload("5, MX FP8", lambda x: plain.mx_fp8(activated(x).to(x.dtype)), quant_mode=5, **MX),
]

OPERATORS = [
    Operator("swiglu_group_quant", reference, samples, bad_inputs, compare, workloads=WORKLOADS)
]
