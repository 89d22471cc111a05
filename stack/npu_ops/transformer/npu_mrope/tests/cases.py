import random

import torch

from tests.operators._contract import FLOATS, BadValues, Call, Operator, Workload


def reference(
    positions,
    query,
    key,
    cache,
    head_size,
    *,
    mrope_section=None,
    rotary_mode="half",
    cache_mode="default",
):
    width = cache.shape[1]
    cos, sin = cache[positions.long()].double().chunk(2, -1)
    if mrope_section and any(mrope_section):
        cos, sin = (merged(table, mrope_section, cache_mode) for table in (cos, sin))
    first, second = slice(0, width // 2), slice(width // 2, width)
    if rotary_mode != "half":
        first, second = slice(0, width, 2), slice(1, width, 2)

    def turn(x):
        heads = x.double().unflatten(1, (x.shape[1] // head_size, head_size))
        a, b = heads[..., first].clone(), heads[..., second].clone()
        heads[..., first] = a * cos[:, None] - b * sin[:, None]
        heads[..., second] = b * cos[:, None] + a * sin[:, None]
        return heads.flatten(1).to(x.dtype)

    return turn(query), turn(key)


def merged(tables, sections, cache_mode):
    if cache_mode == "default":
        return torch.cat([part[i] for i, part in enumerate(tables.split(sections, -1))], -1)
    table = tables[0].clone()
    for row in 1, 2:
        table[:, row : 3 * sections[row] : 3] = tables[row][:, row : 3 * sections[row] : 3]
    return table


def sample(dtype, tokens, heads, head_size, width, sections=None, **options):
    shape = (len(sections), tokens) if sections and any(sections) else (tokens,)
    positions = torch.randint(50, shape).to(random.choice([torch.int32, torch.int64]))
    query, key = (torch.randn(tokens, count * head_size).to(dtype) for count in heads)
    cache = torch.randn(50, width).to(dtype)
    return Call(positions, query, key, cache, head_size, mrope_section=sections, **options)


def samples():
    for dtype in FLOATS:
        for mode in "half", "interleave":
            yield sample(dtype, 5, (4, 2), 64, 64, rotary_mode=mode)
            yield sample(dtype, 3, (2, 1), 96, 32, [0, 0, 0], rotary_mode=mode)
            yield sample(dtype, 7, (3, 1), 128, 128, [16, 24, 24], rotary_mode=mode)
            yield sample(dtype, 2, (1, 1), 128, 96, [5, 0, 30, 13], rotary_mode=mode)
            yield sample(
                dtype, 6, (2, 2), 128, 128, [24, 20, 20], rotary_mode=mode, cache_mode="interleave"
            )
    yield sample(torch.float16, 0, (2, 1), 32, 32)
    yield sample(torch.bfloat16, 3, (2, 0), 320, 320)
    yield sample(torch.bfloat16, 90, (8, 2), 128, 128)
    yield sample(torch.float32, 4, (3, 1), 48, 16, rotary_mode="interleaved")


def bad_inputs():
    positions, x, cache = torch.arange(3), torch.ones(3, 128).half(), torch.ones(5, 64).half()
    rows = positions.repeat(3, 1)
    yield Call(positions, x, x, cache, 48), "head_size is 48"
    yield Call(positions, x, x, cache, 32), "cos_sin_cache has shape"
    yield Call(positions, x, x[:, :96], cache, 64), "key has shape"
    yield Call(positions, x, x[:2], cache, 64), "key has shape"
    yield Call(positions, x, x, cache.float(), 64), "cos_sin_cache has dtype"
    yield Call(positions.float(), x, x, cache, 64), "positions has dtype"
    yield Call(rows, x, x, cache, 64), "positions has shape"
    yield Call(rows, x, x, cache, 64, mrope_section=[8, 8, 8]), "adds up to 24"
    yield Call(rows, x, x, cache, 64, mrope_section=[-1, 1, 32]), "mrope_section holds -1"
    yield Call(rows, x, x, cache, 64, mrope_section=[16, 16]), "mrope_section has 2 numbers"
    yield Call(positions, x, x, cache, 64, rotary_mode="quarter"), "rotary_mode is 'quarter'"
    yield Call(positions, x, x, cache, 64, cache_mode="PA"), "cache_mode is 'PA'"
    yield BadValues(positions + 3, x, x, cache, 64), "positions holds 5"
    yield BadValues(positions - 1, x, x, cache, 64), "positions holds -1"


def formula(positions, query, key, cache, head_size):
    cos, sin = cache[positions][:, None].chunk(2, -1)

    def turn(x):
        a, b = x.unflatten(1, (-1, head_size)).chunk(2, -1)
        return torch.cat([a * cos - b * sin, b * cos + a * sin], -1).flatten(1)

    return turn(query), turn(key)


def make(rows):
    query, key = torch.randn(rows, 4096).bfloat16(), torch.randn(rows, 1024).bfloat16()
    return Call(torch.arange(rows), query, key, torch.randn(4096, 128).bfloat16(), 128)


OPERATORS = [
    Operator(
        "npu_mrope",
        reference,
        samples,
        bad_inputs,
        workloads=[Workload("npu_mrope", make, formula, (16, 512, 4096))],
    )
]
