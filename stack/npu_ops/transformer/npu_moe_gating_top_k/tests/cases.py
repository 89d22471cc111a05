import math

import torch

from tests.operators._contract import FLOATS, BadValues, Call, Operator, Workload, assert_close


def best(scores, count):
    return scores.sort(descending=True, stable=True).indices[:, :count]


def reference(
    x,
    k,
    *,
    bias=None,
    input_ids=None,
    tid2eid=None,
    k_group=1,
    group_count=1,
    group_select_mode=0,
    renorm=0,
    norm_type=0,
    out_flag=False,
    routed_scaling_factor=1.0,
    eps=1e-20,
):
    p = x.double().sigmoid() if norm_type else x.double().softmax(1)
    groups = (
        (p if bias is None else p + bias)
        .float()
        .unflatten(1, (group_count, x.shape[1] // group_count))
    )
    scores = groups.topk(1 + group_select_mode).values.sum(-1)
    dropped = torch.ones_like(scores).scatter(1, best(scores, k_group), 0).bool()
    experts = best(groups.masked_fill(dropped[..., None], -math.inf).flatten(1), k)
    if tid2eid is not None:
        experts = tid2eid[input_ids].long()
    y = p.gather(1, experts)
    if norm_type or renorm:
        y = y / (y.sum(1, keepdim=True) + eps)
    return (y * routed_scaling_factor).to(x.dtype), experts.int(), p.float() * out_flag


def compare(call, got, want):
    """Two scores may differ only in their last bit, and so swap, in one row of a thousand."""
    same = (got[1] == want[1]).all(1)
    assert (~same).sum() <= len(same) // 1000
    assert_close(got[0][same], want[0][same])
    assert_close(got[2], want[2])


def sample(dtype, tokens, experts, k, with_bias=True, **options):
    x = (32 * torch.randn(tokens, experts)).round() / 16  # Such steps give ties.
    bias = (torch.randn(experts) / 8).to(dtype) if with_bias else None
    return Call(x.to(dtype), k, bias=bias, **options)


DEEPSEEK = {"k_group": 4, "group_count": 8, "group_select_mode": 1, "norm_type": 1}


def samples():
    for dtype in FLOATS:
        yield sample(dtype, 5, 256, 8, routed_scaling_factor=2.5, **DEEPSEEK)
        yield sample(dtype, 7, 60, 4, False, out_flag=True)
        yield sample(dtype, 6, 21, 5, k_group=2, group_count=7, renorm=1, eps=0.25)
        yield sample(dtype, 9, 16, 8, False, out_flag=True, **DEEPSEEK)
        yield sample(dtype, 9, 74, 3, False, group_count=2, group_select_mode=1, norm_type=1)
        table = {"input_ids": torch.randint(9, (4,)), "tid2eid": torch.randint(12, (9, 3)).int()}
        yield sample(dtype, 4, 12, 3, norm_type=1, **table)
    yield sample(torch.float16, 0, 8, 2)
    yield sample(torch.float32, 400, 256, 8, **DEEPSEEK)
    yield sample(torch.float32, 3, 40, 2, k_group=5, group_count=40)


def bad_inputs():
    x, ids, table = torch.ones(4, 8), torch.arange(4), torch.zeros(4, 2).int()
    yield Call(x[None], 2), "x has shape"
    yield Call(torch.ones(1, 2049), 2), "at most 2048 experts"
    yield Call(x, 9), "k is 9"
    yield Call(x, 2, bias=x[0].half()), "bias has dtype"
    yield Call(x, 2, bias=x[0, :7]), "bias has shape"
    yield Call(x, 2, group_count=3), "group_count is 3"
    yield Call(x, 2, group_count=2, k_group=3), "k_group is 3"
    yield Call(x, 5, group_count=2), "kept groups have only 4"
    yield Call(x, 1, group_count=8, group_select_mode=1), "only one expert"
    yield Call(x, 2, renorm=2), "renorm is 2"
    yield Call(x, 2, norm_type=2), "norm_type is 2.*not implemented"
    yield Call(x, 2, input_ids=ids), "given together"
    yield Call(x, 3, input_ids=ids, tid2eid=table), "tid2eid has shape"
    yield BadValues(x, 2, input_ids=ids + 1, tid2eid=table), "input_ids holds 4"
    yield BadValues(x, 2, input_ids=ids, tid2eid=table + 8), "tid2eid holds 8"


def formula(x, k, *, bias, k_group, group_count, **_):
    p = x.sigmoid()
    groups = (p + bias).unflatten(1, (group_count, -1))
    scores = groups.topk(2).values.sum(-1)
    dropped = torch.ones_like(scores, dtype=torch.bool).scatter_(1, scores.topk(k_group)[1], False)
    experts = groups.masked_fill(dropped[..., None], -math.inf).flatten(1).topk(k).indices
    y = p.gather(1, experts)
    return y / y.sum(1, keepdim=True), experts


def make(rows):
    return Call(torch.randn(rows, 256), 8, bias=torch.randn(256) / 8, **DEEPSEEK)


OPERATORS = [
    Operator(
        "npu_moe_gating_top_k",
        reference,
        samples,
        bad_inputs,
        compare,
        workloads=[Workload("npu_moe_gating_top_k", make, formula, (16, 4096))],
    )
]
