import itertools
import math
import random

import torch

from tests.operators import _quant_formulas as plain
from tests.operators._contract import (
    HALVES,
    Call,
    Operator,
    Workload,
)
from tests.operators._formats import (
    FP4,
    FP8,
    assert_column_mx_close,
    assert_mx_close,
    dual_axis_mx_quantize,
    format_of,
)


def blend(global_attn, local_attn, global_logits, local_logits):
    gated = global_logits.sigmoid()[..., None] * global_attn
    return gated + local_logits.sigmoid()[..., None] * local_attn


def reference(*inputs, dst_type=None, round_mode="rint", scale_alg=1, dual_axis_flag=False):
    merged = blend(*(t.double() for t in inputs)).to(inputs[0].dtype).flatten(1)
    results = dual_axis_mx_quantize(
        merged, None, format_of(dst_type or 24), scale_alg, rounding=round_mode
    )
    return results if dual_axis_flag else (*results[:2], *(t.new_empty(0) for t in results[2:]))


def compare(call, got, want):
    of = format_of(call.kwargs.get("dst_type") or 24)
    assert_mx_close(got[:2], want[:2], of, cancels=True)
    if call.kwargs.get("dual_axis_flag"):
        assert_column_mx_close(got[2:], want[2:], of, cancels=True)


def inputs(tokens, heads, size, dtype):
    shapes = [(tokens, heads, size)] * 2 + [(tokens, heads)] * 2
    return [(3 * torch.randn(shape)).to(dtype) for shape in shapes]


def samples():
    options = [{"dst_type": to.dtype, "scale_alg": alg} for to in FP8 for alg in (0, 1)]
    for to, mode in zip(itertools.cycle(FP4), ("rint", "round", "floor")):
        options.append({"dst_type": to.code, "scale_alg": 0, "round_mode": mode})
    for dual in False, True:
        for each in {}, *options:
            shape = random.randint(1, 100), random.randint(1, 3), random.choice([128, 256])
            yield Call(*inputs(*shape, random.choice(HALVES)), dual_axis_flag=dual, **each)
        special = inputs(66, 33, 128, torch.bfloat16)
        special[0][1, 2, 3] = special[3][40, 5] = math.nan
        special[2][2, :2] = torch.tensor([math.inf, -math.inf])
        yield Call(*special, dual_axis_flag=dual)
    yield Call(*inputs(3, 2, 128, torch.float16), dual_axis_flag=True)


def bad_blends():
    """Four inputs, options and a pattern, which the gradient refuses too."""
    attn, _, logits, _ = inputs(4, 2, 128, torch.float16)
    yield [t.float() for t in (attn, attn, logits, logits)], {}, "global_attn has dtype"
    yield inputs(4, 2, 64, torch.float16), {}, "global_attn has shape.*128 or 256"
    yield [attn[0], attn[0], logits, logits], {}, "global_attn has shape"
    yield inputs(4, 0, 128, torch.float16), {}, "global_attn has shape"
    yield [attn, attn[:3], logits, logits], {}, "local_attn has shape"
    yield [attn, attn, logits.bfloat16(), logits], {}, "global_gate_logits has dtype"
    yield [attn, attn, logits, logits.T], {}, "local_gate_logits has shape"
    yield [attn, attn, logits, logits], {"input_attn_layout": "BSND"}, "input_attn_layout"


def bad_inputs():
    for tensors, options, pattern in bad_blends():
        yield Call(*tensors, **options), pattern
    yield Call(*inputs(1, 129, 128, torch.float16)), "1 to 128 heads"
    good = inputs(4, 2, 128, torch.float16)
    yield Call(*good, dst_type=296), "scale_alg is 1"
    yield Call(*good, dst_type=296, scale_alg=2), "scale_alg is 2"
    yield Call(*good, round_mode="floor"), "round_mode"


def make(rows, **options):
    return Call(*inputs(rows, 32, 128, torch.bfloat16), **options)


def formula(*tensors, dual_axis_flag=False):
    merged = blend(*tensors[:2], *(t.float() for t in tensors[2:])).bfloat16().flatten(1)
    return *plain.mx_fp8(merged), *(plain.mx_fp8(merged, dim=-2) if dual_axis_flag else ())


NAME = "cla_gate_quant"
WORKLOADS = [
    Workload(NAME, make, formula),
    Workload(f"{NAME} dual axis", lambda rows: make(rows, dual_axis_flag=True), formula),
]
OPERATORS = [Operator(NAME, reference, samples, bad_inputs, compare, workloads=WORKLOADS)]
