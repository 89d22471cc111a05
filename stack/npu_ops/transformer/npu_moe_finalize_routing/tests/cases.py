import random

import torch

from tests.operators._contract import FLOATS, BadValues, Call, Operator, Workload, assert_close


def reference(rows, skip1, skip2, bias, scales, index, experts, drop_pad_mode=0, k=1):
    tokens, k = (len(index) // k, k) if scales is None else scales.shape
    index = index.view(tokens, k) if drop_pad_mode >= 2 else index.view(k, tokens).T
    flat = rows.flatten(0, -2).double()
    terms = torch.cat([flat, flat.new_zeros(1, flat.shape[1])])[index.long()]
    if bias is not None:
        terms = terms + bias[experts.long()]
    if scales is not None:
        terms = terms * scales[..., None]
    skips = (skip.double() for skip in (skip1, skip2) if skip is not None)
    return sum(skips, terms.sum(1)).to(rows.dtype)


def compare(call, got, want):
    assert_close(got[0], want[0], scale=10.0)


def sample(dtype, mode, tokens, k, width, skips=2, with_bias=True, with_scales=True):
    shape = (4, 3, width) if mode % 2 else (tokens * k, width)
    rows = torch.randn(shape).to(dtype)
    index = torch.randint(-1, len(rows.flatten(0, -2)), (tokens * k,)).int()
    residuals = [torch.randn(tokens, width).to(dtype) if i < skips else None for i in range(2)]
    bias = torch.randn(4, width).to(dtype) if with_bias else None
    scales = (
        torch.rand(tokens, k).to(random.choice([dtype, torch.float32])) if with_scales else None
    )
    experts = torch.randint(4, (tokens, k)).int() if with_bias else None
    return Call(rows, *residuals, bias, scales, index, experts, mode, 1 if with_scales else k)


def samples():
    for dtype in FLOATS:
        for mode in range(4):
            yield sample(dtype, mode, 5, 3, random.randint(1, 300))
            yield sample(dtype, mode, 7, 2, 64, mode // 2, mode == 1, mode != 3)
    yield sample(torch.float16, 0, 0, 2, 8)
    yield sample(torch.float16, 2, 3, 2, 0)
    yield sample(torch.bfloat16, 2, 130, 2, 520, 0, False)
    yield sample(torch.float32, 0, 6, 1, 9, 1, False, False)


def bad_inputs():
    rows, skip, _, bias, scales, index, experts, *_ = sample(torch.float16, 0, 4, 2, 8).args
    yield Call(rows, None, skip, None, scales, index, None), "skip2 needs skip1"
    yield Call(rows, skip[1:], None, None, scales, index, None), "skip1 has shape"
    yield Call(rows, None, None, bias, scales, index, None), "bias needs export_for_source_row"
    yield Call(rows, None, None, bias.float(), scales, index, experts), "bias has dtype"
    yield Call(rows, None, None, None, scales, index[1:], None), "expanded_src_to_dst_row has shape"
    yield Call(rows, None, None, None, scales, index, None, 1), "expanded_permuted_rows has shape"
    yield Call(rows, None, None, None, scales, index, None, 4), "drop_pad_mode is 4"
    yield Call(rows, None, None, None, None, index, None, 0, 3), "k is 3"
    yield BadValues(rows, None, None, None, scales, index * 0 + 8, None), "dst_row holds 8"
    yield BadValues(rows, None, None, bias, scales, index, experts * 0 - 1), "source_row holds -1"


def formula(rows, skip1, skip2, bias, scales, index, *_):
    return skip1 + (rows.index_select(0, index).unflatten(0, scales.shape) * scales[..., None]).sum(
        1
    )


def make(tokens):
    order = torch.rand(tokens, 64).topk(4).indices.flatten().argsort(stable=True)
    rows, skip = torch.randn(4 * tokens, 2048).bfloat16(), torch.randn(tokens, 2048).bfloat16()
    return Call(
        rows, skip, None, None, torch.rand(tokens, 4).bfloat16(), order.argsort().int(), None, 2
    )


OPERATORS = [
    Operator(
        "npu_moe_finalize_routing",
        reference,
        samples,
        bad_inputs,
        compare,
        workloads=[Workload("npu_moe_finalize_routing", make, formula, (16, 512, 4096))],
    )
]
