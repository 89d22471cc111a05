import random

import torch

from tests.operators._contract import FLOATS, HALVES, Call, Operator, Workload, assert_close
from tests.operators._formats import (
    E4M3,
    E5M2,
    as_e8m0,
    assert_codes_close,
    mx_quantize,
    to_integer,
)
from tests.operators._quant_formulas import int8_rows


def quantized(rows, scale, offset, mode):
    """The rows and their scales. `scale` has been chosen for each row."""
    nothing = torch.zeros(len(rows))
    if mode == -1:
        return rows, nothing if scale is None else scale
    if mode == 0:
        return to_integer(rows.float() * scale + offset), nothing
    if mode == 1:
        values = rows.float() if scale is None else rows.float() * scale
        scales = values.abs().amax(1) / 127
        return to_integer(values / scales[:, None]), scales
    codes, scales = as_e8m0(mx_quantize(rows, E5M2 if mode == 2 else E4M3))
    return codes, scales.flatten(1)


def tally(counts, first, expert_num, kind):
    if kind < 2:
        return counts if kind == 1 else counts.cumsum(0)
    pairs = torch.zeros(expert_num, 2, dtype=torch.int64)
    used = counts.nonzero()[:, 0]
    pairs[: len(used)] = torch.stack([used + first, counts[used]], 1)
    return pairs


def placed(values, places, rows):
    raw = values.view(torch.uint8) if values.element_size() == 1 else values
    result = raw.new_zeros(rows, *raw.shape[1:])
    fits = (places >= 0) & (places < rows)
    result[places[fits]] = raw[fits]
    return result.view(values.dtype)


def reference(
    x,
    expert_idx,
    *,
    scale=None,
    offset=None,
    active_num=-1,
    expert_capacity=-1,
    expert_num=-1,
    drop_pad_mode=0,
    expert_tokens_num_type=0,
    expert_tokens_num_flag=False,
    quant_mode=-1,
    active_expert_range=(),
    row_idx_type=0,
):
    first, end = active_expert_range or (0, expert_num)
    flat = expert_idx.flatten().long()
    order = flat.argsort(stable=True)
    order = order[(flat[order] >= first) & (flat[order] < end)]
    experts, tokens = flat[order] - first, order // expert_idx.shape[1]
    counts = experts.bincount(minlength=end - first)
    places, rows = (
        torch.arange(len(order)),
        min(active_num, len(flat)) if active_num > 0 else len(flat),
    )
    if drop_pad_mode:
        rank = places - (counts.cumsum(0) - counts)[experts]
        places = torch.where(rank < expert_capacity, experts * expert_capacity + rank, -1)
        rows, expert_tokens_num_type = expert_num * expert_capacity, 1
    if scale is not None and quant_mode != 0:
        scale = scale[tokens] if quant_mode == -1 else scale.expand(end - first, -1)[experts]
    expanded, scales = (
        placed(t, places, rows) for t in quantized(x[tokens], scale, offset, quant_mode)
    )
    row_idx = (
        placed(order, places, len(flat))
        if row_idx_type
        else torch.full_like(flat, -1).index_put((order,), places)
    )
    if drop_pad_mode:
        expanded = expanded.unflatten(0, (expert_num, expert_capacity))
    counts = tally(counts, first, expert_num, expert_tokens_num_type) * expert_tokens_num_flag
    return expanded, row_idx.int(), counts, scales


def compare(call, got, want):
    dynamic = call.kwargs.get("quant_mode") == 1
    (assert_codes_close if dynamic else assert_close)(got[0], want[0])
    for ours, expected in zip(got[1:], want[1:]):
        assert_close(ours, expected)


def sample(dtype, tokens=9, width=70, k=3, **options):
    x = (30 * torch.randn(tokens, width)).to(dtype)
    x[2:3] = 0
    defaults = {
        "expert_num": 6,
        "expert_tokens_num_flag": True,
        "expert_tokens_num_type": random.randrange(2),
    }
    return Call(x, torch.randint(-1, 7, (tokens, k)).int(), **defaults | options)


def samples():
    padded, part = {"drop_pad_mode": 1, "expert_capacity": 3}, {"active_expert_range": [2, 5]}
    for dtype in *FLOATS, torch.int8:
        yield sample(dtype)
        yield sample(dtype, scale=torch.rand(9), row_idx_type=1, expert_tokens_num_type=2, **part)
        yield sample(dtype, scale=torch.rand(9), **padded)
    for dtype in FLOATS:
        static = {"quant_mode": 0, "scale": 3 * torch.rand(1), "offset": torch.randn(1)}
        yield sample(dtype, **static, **random.choice([padded, {"active_num": 5}]))
        yield sample(dtype, quant_mode=1, expert_tokens_num_flag=False)
        yield sample(dtype, quant_mode=1, scale=torch.rand(1, 70), **padded)
        yield sample(dtype, quant_mode=1, scale=torch.rand(3, 70), active_num=4, **part)
    for dtype, mode in zip(HALVES, (2, 3)):
        yield sample(dtype, quant_mode=mode, **part)
    yield sample(torch.float16, 0)
    yield sample(torch.bfloat16, 130, 520, quant_mode=1)
    yield sample(torch.bfloat16, 130, 520, expert_tokens_num_type=2)
    yield sample(torch.float32, active_num=100)


def bad_inputs():
    x, experts = torch.ones(4, 8), torch.zeros(4, 2).int()
    yield Call(x, experts), "expert_num is -1"
    yield Call(x[None], experts, expert_num=4), "x has shape"
    yield Call(x, experts[1:], expert_num=4), "expert_idx has shape"
    yield Call(x, experts.long(), expert_num=4), "expert_idx has dtype"
    padded = {"drop_pad_mode": 1, "expert_capacity": 2}
    for options, pattern in [
        ({"expert_num": 2**40}, "expert_num is 1099511627776"),
        ({"active_expert_range": [2, 5]}, "active_expert_range must be"),
        ({"row_idx_type": 2}, "row_idx_type is 2"),
        ({"quant_mode": 6}, "quant_mode is 6, but only -1 to 3 are implemented"),
        ({"quant_mode": 0}, "needs scale and offset"),
        ({"quant_mode": 1, "scale": torch.ones(3, 8)}, "scale has shape"),
        ({"quant_mode": 3}, "x has dtype float32"),
        ({"scale": torch.ones(3)}, "scale has shape"),
        ({"x_dtype": 290}, "x_dtype other than"),
        ({"drop_pad_mode": 1}, "expert_capacity is -1"),
        (padded | {"row_idx_type": 1}, "needs row_idx_type 0"),
        (padded | {"active_expert_range": [0, 2]}, "needs every expert"),
    ]:
        yield Call(x, experts, **{"expert_num": 4} | options), pattern


def formula(x, expert_idx, *, expert_num, quant_mode, **_):
    flat = expert_idx.flatten()
    order = flat.argsort(stable=True)
    inverse = torch.empty_like(order).scatter_(0, order, torch.arange(len(order)))
    counts = torch.zeros(expert_num, dtype=torch.int64).index_add_(0, flat, torch.ones_like(order))
    tensors = int8_rows(x.float()) if quant_mode == 1 else [x]
    return *(t.index_select(0, order // expert_idx.shape[1]) for t in tensors), inverse, counts


def workload(name, quant_mode):
    def make(rows):
        x, experts = torch.randn(rows, 2048).bfloat16(), torch.rand(rows, 64).topk(4).indices.int()
        return Call(x, experts, expert_num=64, quant_mode=quant_mode, expert_tokens_num_flag=True)

    return Workload(name, make, formula)


WORKLOADS = [workload("npu_moe_init_routing_v2", -1), workload("npu_moe_init_routing_v2, int8", 1)]
OPERATORS = [
    Operator(
        "npu_moe_init_routing_v2", reference, samples, bad_inputs, compare, workloads=WORKLOADS
    )
]
