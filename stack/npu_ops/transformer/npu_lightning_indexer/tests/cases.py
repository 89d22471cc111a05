import math
import random

import torch

from tests.operators._contract import HALVES, BadValues, Call, Operator, Workload
from tests.operators._folders import cases_of

SPARSE = cases_of("npu_sparse_flash_attention")


def reference(query, key, weights, *, sparse_count, sparse_mode, **options):
    shape = (*query.shape[:-2], 1, sparse_count)
    indices, best = torch.full(shape, -1, dtype=torch.int32), query.new_full(shape, -math.inf)
    of_queries = SPARSE.places(query, options["actual_seq_lengths_query"], options["layout_query"])
    table = options["block_table"]
    of_keys = SPARSE.places(key, options["actual_seq_lengths_key"], options["layout_key"], table)
    for own, theirs in zip(of_queries, of_keys):
        keys = key[theirs][:, 0].double()
        for i, token in enumerate(zip(*own)):
            later = len(own[0]) - 1 - i if sparse_mode == 3 else 0
            visible = keys[: max(len(keys) - later, 0)]
            scores = weights[token].double() @ (query[token].double() @ visible.T).relu()
            order = scores.argsort(descending=True, stable=True)[:sparse_count]
            indices[token][0, : len(order)] = order
            best[token][0, : len(order)] = scores[order] + 0.0  # A sum of zeros is positive.
    return indices, best if options.get("return_value") else query.new_empty(0)


def sample(layout, queries, keys, heads, count, page=0, dtype=None, **options):
    """The numbers are quarters, so every score is exact. Keys repeat, so there are ties."""
    batch, dtype = SPARSE.Batch(layout, queries, keys, page), dtype or random.choice(HALVES)

    def quarters(*shape):
        return (torch.randint(-8, 9, shape) / 4).to(dtype)

    key = quarters(max(keys), 1, 128)[torch.randint(max(keys), batch.key_rows)]
    options = {
        "actual_seq_lengths_query": batch.query_lengths,
        "actual_seq_lengths_key": batch.key_lengths,
        "block_table": batch.table,
        "layout_query": batch.layouts[0],
        "layout_key": batch.layouts[1],
        "sparse_count": count,
        "sparse_mode": 3,
        **options,
    }
    query = quarters(*batch.query_rows, heads, 128)
    return Call(query, key, quarters(*batch.query_rows, heads), **options)


def samples():
    whole = {"actual_seq_lengths_query": None, "actual_seq_lengths_key": None}
    yield sample("BSND", [5, 2], [70, 9], 8, 12, return_value=True)
    yield sample("TND", [4, 0, 19], [2, 5, 130], 24, 100, return_value=True)
    yield sample("BSND", [3, 3], [20, 20], 16, 1, sparse_mode=0, **whole)
    yield sample("BSND", [1, 2], [33, 0], 8, 3072, page=32, sparse_mode=0)
    yield sample("TND", [1, 17], [700, 64], 64, 50, page=16)


def bad_inputs():
    call = sample("TND", [3, 1], [20, 9], 8, 6, page=16)
    query, key, weights = call.args
    lengths = call.kwargs["actual_seq_lengths_key"]
    yield SPARSE.changed(call, sparse_count=2049), "sparse_count is 2049"
    yield SPARSE.changed(call, sparse_count=0), "sparse_count is 0"
    yield SPARSE.changed(call, sparse_mode=1), "sparse_mode is 1"
    yield SPARSE.changed(call, layout_query="BNSD"), "layout_query is 'BNSD'"
    yield SPARSE.changed(call, actual_seq_lengths_query=None), "TND needs actual_seq_lengths_query"
    yield SPARSE.changed(call, return_value=True), "return_value does not go with"
    yield Call(query, key[:, :8], weights, **call.kwargs), "multiple of 16 tokens"
    yield Call(query, key, weights[:, :4], **call.kwargs), "weights has shape"
    yield Call(query[:, :3], key, weights[:, :3], **call.kwargs), "takes only 8, 16"
    yield SPARSE.changed(call, BadValues, actual_seq_lengths_key=lengths + 13), r"key\[0\] is 33"


def make(tokens):
    return sample("BSND", [1] * tokens, [8192] * tokens, 64, 2048, dtype=torch.bfloat16)


def formula(query, key, weights, *, sparse_count, **_):
    """For one query in each sequence. Only a stable sort breaks ties as the operator does."""
    dots = query[:, 0].float() @ key[:, :, 0].float().mT
    scores = weights.float() @ dots.relu()
    return scores.argsort(descending=True, stable=True)[..., :sparse_count]


OPERATORS = [
    Operator(
        "npu_lightning_indexer",
        reference,
        samples,
        bad_inputs,
        workloads=[Workload("npu_lightning_indexer, 8192 keys", make, formula, (8,))],
    )
]
