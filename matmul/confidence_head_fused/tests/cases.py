import random

import torch

from tests.operators._contract import HALVES, Call, Operator, Workload, assert_close


def reference(
    hidden, weight, *, markov_emb=None, temperature=None, bias=None, clamp_low=None, clamp_high=None
):
    rows = hidden if markov_emb is None else torch.cat([hidden, markov_emb], -1)
    logits = rows.double() @ weight.double() + (0 if bias is None else bias)
    exponents = -logits / (1 if temperature is None else temperature.item() or 1)
    if clamp_low not in (None, -(2**31)):
        exponents = exponents.clamp(min=clamp_low)
    if clamp_high not in (None, 2**31):
        exponents = exponents.clamp(max=clamp_high)
    return (1 / (1 + exponents.exp())).float()


def make(rows, width=4096, extra=256, batch=(), dtype=torch.bfloat16, temperature=2.0, **bounds):
    hidden, markov_emb = (torch.randn(*batch, rows, size).to(dtype) for size in (width, extra))
    weight = (torch.randn(width + extra) / 8).to(dtype)
    return Call(
        hidden,
        weight,
        markov_emb=markov_emb,
        temperature=torch.tensor([temperature]),
        bias=torch.randn(rows),
        **bounds,
    )


def samples():
    for dtype in HALVES:
        yield Call(torch.randn(37, 45).to(dtype), torch.randn(45).to(dtype))
        for temperature, low, high in (0.0, -0.5, 1), (-3.0, 1, -1), (0.7, -(2**31), 2**31):
            sizes = (random.randint(1, 70) for _ in range(3))
            yield make(*sizes, (3,), dtype, temperature, clamp_low=low, clamp_high=high)
    yield from (make(0, 4, 4), make(3, 0, 0), make(3, 0, 5), make(201, 501, 33))


def compare(call, got, want):
    assert_close(got[0], want[0], steps=2)


def bad_inputs():
    hidden, weight = torch.ones(2, 3, 4).half(), torch.ones(4).half()
    yield Call(hidden.float(), weight.float()), "hidden has dtype"
    yield Call(hidden[None], weight), "hidden has shape"
    yield Call(hidden, weight, markov_emb=hidden), "weight has shape"
    yield Call(hidden, weight, markov_emb=hidden[:1]), "markov_emb has shape"
    yield Call(hidden, weight, bias=torch.ones(1)), "bias has shape"
    yield Call(hidden, weight, temperature=torch.ones(2)), "temperature has shape"
    yield Call(hidden, weight, clamp_high=1e60), "clamp_high is 1e"


def formula(hidden, weight, *, markov_emb, temperature, bias):
    first, second = weight.float().split([hidden.shape[-1], markov_emb.shape[-1]])
    logits = (hidden.float() * first).sum(-1) + (markov_emb.float() * second).sum(-1)
    return torch.sigmoid((logits + bias) / temperature)


OPERATORS = [
    Operator(
        "confidence_head_fused",
        reference,
        samples,
        bad_inputs,
        compare,
        workloads=[Workload("confidence_head_fused", make, formula)],
    )
]
