import math

import torch

from tests.operators._contract import FLOATS, BadValues, Call, Operator, Workload


def reference(logits, p=None, k=None, slack=0.0):
    if logits.numel() == 0:
        return logits.clone()
    ordered, order = logits.double().sort(stable=True)
    if k is not None:
        least = ordered.gather(1, logits.shape[1] - k.long()[:, None])
        ordered = ordered.masked_fill(ordered < least, -math.inf)
    if p is not None:
        rejected = ordered.softmax(1).cumsum(1) <= (1 - p.double()[:, None]) * (1 + slack)
        rejected[:, -1] = False
        ordered = ordered.masked_fill(rejected, -math.inf)
    filtered = ordered.scatter(1, order, ordered).to(logits.dtype)
    return torch.where(logits.isnan().any(1, keepdim=True), logits, filtered)


def compare(call, got, want):
    """A float32 sum may put the cut anywhere between those of two budgets that nearly agree."""
    most, fewest = (reference(*call.args, slack=slack) for slack in (-1e-5, 1e-5))
    assert ((got[0] == most) | (got[0] == fewest) | got[0].isnan() & most.isnan()).all()


def sample(logits, with_p=True, with_k=True):
    rows, width = logits.shape
    p = (0.05 + 0.9 * torch.rand(rows)).to(logits.dtype)
    p[1:2] = 0
    k = torch.randint(1, min(width, 60) + 1, (rows,)).int()
    k[2:4] = torch.tensor([width, min(width, 1024)])[: len(k[2:4])]
    return Call(logits, p if with_p else None, k if with_k else None)


def samples():
    special = torch.randn(6, 700)
    special[0, 5:], special[1], special[2, 9] = -math.inf, -math.inf, math.nan
    special[3, 9], special[4] = math.inf, 0
    special[5] *= 1e4
    for dtype in FLOATS:
        for logits in 3 * torch.randn(5, 1003), torch.randint(-3, 3, (4, 300)), special:
            for filters in (True, True), (True, False), (False, True):
                yield sample(logits.to(dtype), *filters)
    yield sample(torch.randn(0, 9))
    yield sample(torch.randn(3, 1))
    yield sample(2 * torch.randn(5, 20011).bfloat16())
    yield Call(torch.randn(2, 40), torch.ones(2), None)


def bad_inputs():
    logits, p, k = torch.randn(2, 8), torch.ones(2) / 2, torch.ones(2).int()
    yield Call(logits), "p and k are both absent"
    yield Call(logits[0], p, k), "logits has shape"
    yield Call(logits, p.half(), k), "p has dtype"
    yield Call(logits, p, k.long()), "k has dtype"
    yield Call(logits, p, k[:1]), "k has shape"
    yield BadValues(logits, p, k * 0), "k holds 0"
    yield BadValues(logits, p, k * 9), "k holds 9"
    yield BadValues(logits, p * 3, k), "p holds 1.5"


def filter_sorted(logits, p, values, order):
    """The values are in falling order."""
    weights = values.softmax(1)
    values = values.masked_fill(weights.cumsum(1) - weights >= p[:, None], -math.inf)
    return torch.full_like(logits, -math.inf).scatter_(1, order, values)


def make(rows, k=None):
    limits = torch.full((rows,), k).int() if k else None
    return Call(3 * torch.randn(rows, 128256), torch.full((rows,), 0.9), limits)


WORKLOADS = [
    Workload(
        "npu_top_k_top_p",
        lambda rows: make(rows, 50),
        lambda logits, p, k: filter_sorted(logits, p, *logits.topk(50)),
        (1, 16),
    ),
    Workload(
        "npu_top_k_top_p, only p",
        make,
        lambda logits, p, k: filter_sorted(logits, p, *logits.sort(descending=True)),
        (1, 16),
    ),
]
OPERATORS = [
    Operator("npu_top_k_top_p", reference, samples, bad_inputs, compare, workloads=WORKLOADS)
]
