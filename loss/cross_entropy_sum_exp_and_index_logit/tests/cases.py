import math
import random

import torch

from tests.operators._contract import Call, Operator, Workload, assert_close


def reference(logits, target, maximum, start, end):
    shifted = logits.float().flatten(0, -2) - maximum.float().reshape(-1, 1)
    exp = shifted.exp()
    flat = target.flatten().long()
    outside = (flat < start) | (flat >= end)
    offset = torch.where(outside, 0, flat - start)
    predicted = torch.where(outside, 0, shifted.gather(1, offset[:, None])[:, 0])
    rows = predicted, exp.double().sum(-1).float(), offset.int(), outside.int()
    predicted, total, offset, outside = (row.reshape(target.shape) for row in rows)
    return predicted, total, exp.reshape(logits.shape), offset, outside


def compare(call, got, want):
    for ours, expected in zip(got, want):
        assert_close(ours, expected, steps=0.1, scale=1e-30)  # Subnormal results may be flushed.


def samples():
    for dtype, unit in (torch.float32, 8), (torch.bfloat16, 16):
        for shape in (
            [5, 16],
            [3, 2, unit * random.randint(2, 20)],
            [1, 204800],
            [70, 1600],
            [6, 48],
        ):
            logits, start = (4 * torch.randn(shape)).to(dtype), random.choice([0, 100, -8])
            target = torch.randint(
                start - 20, start + shape[-1] + 20, shape[:-1], dtype=torch.int32
            )
            yield Call(logits, target, logits.amax(-1).flatten(), start, start + shape[-1])
        # The maximum is used as given, and a row that is masked ignores what it holds.
        logits = torch.randn(4, 4096).to(dtype)
        logits[:, 0] = torch.tensor([-math.inf, math.inf, math.nan, 200.0])
        yield Call(logits, torch.tensor([0, -1, 4096, 0]).int(), torch.zeros(4).to(dtype), 0, 4096)
    yield make(3, 32)


def bad_inputs():
    logits, target, maximum = torch.ones(4, 32), torch.zeros(4).int(), torch.ones(4)
    yield Call(logits.half(), target, maximum.half(), 0, 32), "vocab_parallel_logits has dtype"
    for shape in (32,), (0, 32), (4, 8), (4, 36), (4, 204808), (32769, 16):
        yield (
            Call(torch.ones(shape), target, maximum, 0, shape[-1]),
            "vocab_parallel_logits has shape",
        )
    yield Call(logits[:, :24].bfloat16(), target, maximum.bfloat16(), 0, 24), "multiple of 16"
    yield Call(logits, target.long(), maximum, 0, 32), "target has dtype"
    yield Call(logits, target[:3], maximum, 0, 32), "target has shape"
    yield Call(logits, target, maximum.bfloat16(), 0, 32), "global_logits_max has dtype"
    yield Call(logits, target, maximum[:3], 0, 32), "global_logits_max has shape"
    for start, end in (0, 0), (2**63 - 16, -(2**63) + 16):
        yield Call(logits, target, maximum, start, end), "vocab_end_index"


def formula(logits, target, maximum, start, end):
    outside = (target < start) | (target >= end)
    offset = torch.where(outside, 0, target - start)
    maximum = maximum.float()
    predicted = logits.gather(1, offset[:, None].long())[:, 0] - maximum
    exp = (logits - maximum[:, None]).exp_()
    return torch.where(outside, 0, predicted), exp.sum(-1), exp, offset, outside.int()


def make(rows, width=8192):
    logits = torch.randn(rows, width).bfloat16()
    return Call(logits, torch.randint(4 * width, (rows,)).int(), logits.amax(-1), width, 2 * width)


NAME = "cross_entropy_sum_exp_and_index_logit"
OPERATORS = [
    Operator(
        NAME, reference, samples, bad_inputs, compare, workloads=[Workload(NAME, make, formula)]
    )
]
