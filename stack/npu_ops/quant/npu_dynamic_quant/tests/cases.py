import math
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
    random_counts,
    random_shape,
)
from tests.operators._formats import (
    E4M3,
    E5M2,
    HIFLOAT8,
    format_of,
    pack_nibbles,
    to_integer,
    wide_ranging,
)

INT4 = (torch.quint4x2, 285)


def reference(
    input,
    *,
    smooth_scales=None,
    group_index=None,
    dst_type=None,
    quant_mode="pertoken",
    dst_type_max=0.0,
):
    v = input.float()
    if group_index is not None:
        group = (torch.arange(v[..., 0].numel())[:, None] >= group_index).sum(1)
        smooth_scales = torch.cat([smooth_scales, 0 * smooth_scales[:1]])[group].view(v.shape)
        v = torch.where((group < len(group_index)).view(*v.shape[:-1], 1), v, 0)
    if smooth_scales is not None:
        v = v * (smooth_scales[:, None] if quant_mode == "perchannel" else smooth_scales)
    dims = {"pertoken": -1, "perchannel": -2, "pertensor": list(range(v.dim()))}[quant_mode]
    peak = v.abs().amax(dims, keepdim=True)

    if dst_type in (None, torch.int8):
        scale = peak / torch.tensor([127.0])
        y = to_integer(v / scale)
    elif dst_type in INT4:
        scale = peak / torch.tensor([7.0])
        y = pack_nibbles(to_integer(v / scale, 4)).view(torch.int32)
    else:
        to = format_of(dst_type)
        scale = peak / torch.tensor([(to is HIFLOAT8 and dst_type_max) or to.largest])
        y = to.store(to.encode(v / scale))
    return y, scale.view(1) if quant_mode == "pertensor" else scale.squeeze(dims)


def compare(call, got, want):
    assert_close(got[0], want[0])
    assert_close(got[1], want[1], steps=0)


def sample(shape, quant_mode="pertoken", dst_type=None):
    dtype, options = random.choice(HALVES), {}
    x = torch.randn(shape).to(dtype)
    if quant_mode != "pertensor":
        x = wide_ranging(*shape, dtype=dtype)
    if random.random() < 0.6:
        size = [shape[-2 if quant_mode == "perchannel" else -1]]
        if quant_mode == "pertoken" and random.random() < 0.6:
            rows = math.prod(shape[:-1]) - random.randint(0, 1)
            options["group_index"], size = random_counts(rows, 3).cumsum(0).int(), [3, *size]
        options["smooth_scales"] = torch.randn(size).to(dtype)
    return Call(
        x,
        quant_mode=quant_mode,
        dst_type=dst_type,
        dst_type_max=random.choice([0.0, 15.0]),
        **options,
    )


def samples():
    yield Call(torch.randn(5, 40).half())
    for mode in "pertoken", "perchannel", "pertensor":
        for dst_type in None, torch.int8, *INT4, E4M3.dtype, E5M2.code, HIFLOAT8.code:
            width = 8 * random.randint(1, 20) if dst_type in INT4 else random.randint(1, 150)
            yield sample([*random_shape(1), width], mode, dst_type)
        yield sample([3, 33000], mode, random.choice([None, *INT4]))
    yield Call(torch.ones(0, 8).half())


def bad_inputs():
    x, ends = torch.ones(4, 12).half(), torch.tensor([1, 4]).int()
    yield Call(x[0]), "input has shape"
    yield Call(x.float()), "input has dtype float32"
    yield Call(x, dst_type=torch.quint4x2), "input has shape.*multiple of 8"
    yield Call(x, smooth_scales=x[0, :3]), "smooth_scales has shape"
    yield Call(x, smooth_scales=x[0].float()), "smooth_scales has dtype"
    yield Call(x, group_index=ends), "group_index needs smooth_scales"
    yield Call(x, smooth_scales=x[:2], group_index=ends, quant_mode="pertensor"), "group_index"
    yield Call(x, smooth_scales=x[:2], group_index=ends.long()), "group_index has dtype"
    yield BadValues(x, smooth_scales=x[:2], group_index=ends + 1), r"group_index\[1\] is 5"
    wrong = {"quant_mode": "pergroup", "dst_type": 296, "dst_type_max": -1}
    for name, value in wrong.items():
        yield Call(x, **{name: value}), name


NAME = "npu_dynamic_quant"
WORKLOAD = Workload(
    NAME,
    lambda rows: Call(torch.randn(rows, 4096).bfloat16()),
    lambda x: plain.int8_rows(x.float()),
)
OPERATORS = [Operator(NAME, reference, samples, bad_inputs, compare, workloads=[WORKLOAD])]
