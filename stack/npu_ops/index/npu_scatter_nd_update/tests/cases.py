import random

import torch

from tests.operators._contract import FLOATS, BadValues, Call, Operator, Workload, assert_close


def in_place_reference(x, indices, updates):
    slices = updates.flatten(0, indices.dim() - 2)
    for place, values in zip(indices.flatten(0, -2).tolist(), slices):
        x[tuple(place)] = values
    return x


def compare(call, got, want):
    for ours, expected in zip(got, want):
        assert_close(ours, expected, steps=0)


def sample(dtype, shape, depth, counts):
    """Some places repeat."""
    indices = torch.stack([torch.randint(size, counts) for size in shape[:depth]], -1)
    x, updates = (torch.randint(-9, 9, s).to(dtype) for s in (shape, [*counts, *shape[depth:]]))
    return Call(x, indices.to(random.choice([torch.int32, torch.int64])), updates)


def samples():
    for dtype in *FLOATS, torch.bool, torch.int8, torch.int64, torch.float8_e4m3fn:
        for depth in 1, 2, 3:
            yield sample(dtype, [6, 3, random.randint(1, 70)], depth, random.choice([[7], [2, 4]]))
    yield sample(torch.float16, [4, 8], 1, [0])
    yield sample(torch.float16, [4, 0], 1, [3])
    yield sample(torch.bfloat16, [20, 16, 520], 2, [200])
    yield sample(torch.float32, [9], 1, [4])


def bad_inputs():
    x, indices, updates = torch.ones(4, 8), torch.tensor([[0], [3]]), torch.ones(2, 8)
    yield Call(x.short(), indices, updates.short()), "self has dtype int16"
    yield Call(x, indices.float(), updates), "indices has dtype"
    yield Call(x, indices[:, 0], updates), "indices has shape"
    yield Call(x, indices.repeat(1, 3), updates), "from 1 to the rank of self"
    yield Call(x, indices, updates[:1]), "updates has shape"
    yield Call(x, indices, updates.half()), "updates has dtype"
    yield BadValues(x, indices + 1, updates), "indices holds 4"
    yield BadValues(x, indices - 1, updates), "indices holds -1"


def formula(x, indices, updates):
    x.view(-1, 128).index_copy_(0, indices[:, 0] * x.shape[1] + indices[:, 1], updates)
    return x


def make(rows):
    slots = torch.randperm(64 * 128)[:rows]
    indices = torch.stack([slots // 128, slots % 128], -1)
    cache = torch.randn(64, 128, 128).bfloat16()
    return Call(cache, indices, torch.randn(rows, 128).bfloat16())


OPERATORS = [
    Operator(
        "npu_scatter_nd_update_",
        in_place_reference,
        samples,
        bad_inputs,
        compare,
        workloads=[Workload("npu_scatter_nd_update_", make, formula)],
    ),
    Operator(
        "npu_scatter_nd_update",
        lambda x, *rest: in_place_reference(x.clone(), *rest),
        samples,
        bad_inputs,
        compare,
    ),
]
