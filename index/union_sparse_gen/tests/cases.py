import itertools
import math
import random

import torch
import torch.nn.functional as F

from tests.operators._contract import (
    BadValues,
    Call,
    Operator,
    Workload,
)


def requests_of(cu_q, cu_kv, used_q, used_kv, max_q):
    """(first token, queries, keys) of each."""
    queries = (cu_q.diff() if used_q is None else used_q).tolist()
    keys = (cu_kv.diff() if used_kv is None else used_kv).tolist()
    starts = range(0, max_q * len(queries), max_q) if cu_q is None else cu_q.tolist()
    return list(zip(starts, queries, keys))


def reference(
    chosen, counts, *lengths, mask_type=0, max_q_seqlen=-1, totalq_union_num, max_logical_blocks
):
    heads, capacity = len(chosen), min(8 * chosen.shape[2], max_logical_blocks)
    blocks = torch.full((heads, totalq_union_num, capacity), -1, dtype=torch.int32)
    mask = torch.zeros(*blocks.shape, 128, dtype=torch.int32)
    requests = requests_of(*lengths, max_q_seqlen)
    groups = [(*request, first) for request in requests for first in range(0, request[1], 8)]
    for head, (g, (start, queries, keys, first)) in itertools.product(
        range(heads), enumerate(groups)
    ):
        places = range(first, min(first + 8, queries))
        rows = [chosen[head, start + q, : max(counts[head, start + q], 0)] for q in places]
        union = torch.cat(rows).unique()
        union = union[(union >= 0) & (union < math.ceil(keys / 128))]
        blocks[head, g, : len(union)] = union
        key = 128 * union[:, None].long() + torch.arange(128)
        for bit, (q, row) in enumerate(zip(places, rows)):
            last = keys - queries + q if mask_type else keys - 1
            sees = torch.isin(union, row)[:, None] & (key <= last)
            mask[head, g, : len(union)] |= sees.int() << bit
    return blocks, (blocks >= 0).sum(-1).int(), mask.flatten(2)


def with_sizes(chosen, counts, lengths, **options):
    requests = requests_of(*lengths, options.get("max_q_seqlen", -1))
    options["totalq_union_num"] = sum(math.ceil(queries / 8) for _, queries, _ in requests)
    options["max_logical_blocks"] = max([1, *(math.ceil(keys / 128) for *_, keys in requests)])
    return Call(chosen, counts, *lengths, **options)


def sample(requests, most_keys, entries, mask_type):
    fixed = random.random() < 0.3
    q_rooms = torch.full([requests], 11) if fixed else torch.randint(30, [requests])
    kv_rooms = torch.randint(most_keys, [requests])
    cu_q, cu_kv = (F.pad(rooms.cumsum(0), (1, 0)) for rooms in (q_rooms, kv_rooms))
    used_q, used_kv = (
        (rooms - torch.randint(4, [requests])).clamp(min=0).int() for rooms in (q_rooms, kv_rooms)
    )
    shape = random.randint(1, 3), int(cu_q[-1]), entries
    chosen = torch.randint(-1, most_keys // 128 + 2, shape).sort().values.int()
    counts = torch.randint(-1, entries + 2, shape[:2]).int()
    cu_q, used_q = (None, used_q) if fixed else (cu_q, random.choice([None, used_q]))
    cu_kv, used_kv = random.choice([(cu_kv, None), (None, used_kv), (cu_kv, used_kv)])
    options = {"mask_type": mask_type, "max_q_seqlen": 11 if fixed else random.choice([-1, 30])}
    return with_sizes(chosen, counts, [cu_q, cu_kv, used_q, used_kv], **options)


def samples():
    yield make(20)
    for mask_type in 0, 1:
        for requests, most_keys, entries in (
            (3, 20, 1),
            (4, 300, 2),
            (5, 700, 9),
            (0, 5, 2),
            (4, 9000, 12),
            (2, 3_000_000, 5),
        ):
            yield sample(requests, most_keys, entries, mask_type)
    yield make(9)


def bad_inputs():
    chosen, counts = torch.zeros(1, 9, 2).int(), torch.ones(1, 9).int()
    good = {
        "sparse_block_count": counts,
        "cu_sqlen_q": torch.tensor([0, 9]),
        "cu_sqlen_kv": torch.tensor([0, 200]),
        "totalq_union_num": 2,
        "max_logical_blocks": 2,
    }
    for wrong in chosen.long(), chosen[0], chosen[..., :0]:
        yield Call(wrong, **good), "sparse_block_idx has"
    for name, value in [
        ("sparse_block_count", counts[:, :8]),
        ("cu_sqlen_q", torch.tensor([0, 9]).int()),
        ("cu_sqlen_q", None),
        ("cu_sqlen_kv", torch.tensor([0, 1, 2])),
        ("cu_sqlen_kv", None),
        ("seq_used_q", torch.tensor([9])),
        ("block_shape", [1, 64]),
        ("union_size", 4),
        ("mask_type", 2),
        ("max_q_seqlen", -2),
        ("max_kv_seqlen", -2),
        ("layout_sparse_pattern", 0),
        ("is_input_idx_sorted", False),
        ("residual_block_mode", 1),
        ("totalq_union_num", -1),
        ("max_logical_blocks", -1),
    ]:
        yield Call(chosen, **good | {name: value}), name
    yield (
        Call(chosen, **good | {"cu_sqlen_q": None}, seq_used_q=counts[0, :1], max_q_seqlen=8),
        "max_q_seqlen is 8",
    )
    for name, value in [
        ("cu_sqlen_q", torch.tensor([0, 10])),
        ("cu_sqlen_kv", torch.tensor([5, 9])),
        ("seq_used_kv", torch.tensor([201]).int()),
        ("max_q_seqlen", 8),
        ("totalq_union_num", 1),
        ("max_logical_blocks", 1),
    ]:
        yield BadValues(chosen, **good | {name: value}), name


def make(rows):
    """One causal request of 8192 keys. Each query of 4 heads chooses 16 of their 64 blocks."""
    chosen = torch.rand(4, rows, 64).topk(16).indices.sort().values.int()
    lengths = [torch.tensor([0, rows]), torch.tensor([0, 8192]), None, None]
    return with_sizes(chosen, torch.full((4, rows), 16).int(), lengths, mask_type=1)


def formula(chosen, counts, cu_q, cu_kv, *_, max_logical_blocks, **__):
    """For one causal request of whole groups, in which every entry counts."""
    heads, queries, _ = chosen.shape
    marks = chosen.new_zeros(heads, queries, max_logical_blocks).scatter_(2, chosen.long(), 1)
    members = (marks.unflatten(1, (-1, 8)) << torch.arange(8).int()[:, None]).sum(
        2, dtype=torch.int32
    )
    order = (members == 0).argsort(dim=-1, stable=True)
    members, order = members.gather(2, order), order.int()
    last = (cu_kv[1] - queries + torch.arange(0, queries, 8)).int()
    blind = ((128 * order - last[:, None])[..., None] + torch.arange(128).int()).clamp(0, 8)
    mask = members[..., None] >> blind << blind
    return torch.where(members > 0, order, -1), (members > 0).sum(-1), mask.flatten(2)


WORKLOAD = Workload("union_sparse_gen", make, formula)
OPERATORS = [
    Operator("union_sparse_gen_launch", reference, samples, bad_inputs, workloads=[WORKLOAD])
]
