import math

import torch

from tests.operators._contract import FLOATS, Call, Operator, Workload


def reference(x, finished=None, k=1):
    experts = x.sort(descending=True, stable=True).indices[..., :k]
    y = x.double().softmax(-1).gather(-1, experts)
    if finished is not None:
        experts = experts.masked_fill(finished[..., None], x.shape[-1])
    tokens = math.prod(x.shape[:-1])
    rows = torch.arange(k * tokens).view(k, tokens).T.reshape(y.shape)
    return y.to(x.dtype), experts.int(), rows.int()


def samples():
    for dtype in FLOATS:
        for shape, k in ((5, 8), 2), ((3, 2, 61), 61), ((0, 4), 1), ((4, 1), 1), ((400, 256), 8):
            # Steps of 1/16 give ties, and no near ones.
            x = ((32 * torch.randn(shape)).round() / 16).to(dtype)
            yield Call(x, torch.rand(shape[:-1]) < 0.3 if k > 2 else None, k)
    yield Call(torch.tensor([[0.0, -math.inf, 1.0, -math.inf], [2.0] * 4]), k=3)


def bad_inputs():
    x = torch.ones(4, 8)
    yield Call(x[0]), "x has shape"
    yield Call(x.int()), "x has dtype"
    yield Call(x, k=0), "k is 0"
    yield Call(x, k=9), "k is 9"
    yield Call(torch.ones(1, 2000), k=1025), "at most 1024"
    yield Call(x, torch.ones(4)), "finished has dtype"
    yield Call(x, torch.ones(3).bool()), "finished has shape"


def formula(x, k):
    return x.softmax(-1).topk(k)


def make(rows):
    return Call(torch.randn(rows, 128).bfloat16(), k=8)


OPERATORS = [
    Operator(
        "npu_moe_gating_top_k_softmax",
        reference,
        samples,
        bad_inputs,
        workloads=[Workload("npu_moe_gating_top_k_softmax", make, formula)],
    )
]
