import itertools
import math
import random

import torch

from tests.operators._contract import (
    HALVES,
    BadValues,
    Call,
    Operator,
    Workload,
    assert_close,
    for_product,
)


def places(tensor, lengths, layout, table=None):
    """For each sequence, the index of its tokens in `tensor`."""
    if layout == "TND":
        ends = lengths.tolist()
        return [(torch.arange(start, end),) for start, end in zip([0, *ends], ends)]
    counts = [tensor.shape[1]] * len(tensor) if lengths is None else lengths.tolist()
    positions, page = map(torch.arange, counts), tensor.shape[1]
    if table is None:
        return [(torch.full_like(j, b), j) for b, j in enumerate(positions)]
    return [(table[b, j // page].long(), j % page) for b, j in enumerate(positions)]


def listed_keys(indices, run):
    listed = itertools.takewhile(lambda index: index != -1, indices.tolist())
    return [index * run + step for index in listed for step in range(run)]


def reference(query, key, value, sparse_indices, scale_value, **options):
    dtype, layout, sinks = query.dtype, options["layout_query"], options.get("sinks")
    if "query_rope" in options:
        query = torch.cat([query, options["query_rope"]], -1)
        key = torch.cat([key, options["key_rope"]], -1)
    query, key, value = query.double(), key.double()[..., 0, :], value.double()[..., 0, :]
    out = query.new_zeros(*query.shape[:-1], value.shape[-1])
    most, total = query.new_zeros(2, *query.shape[:-1])
    of_queries = places(query, options.get("actual_seq_lengths_query"), layout)
    table = options.get("block_table")
    of_keys = places(key, options.get("actual_seq_lengths_kv"), options["layout_kv"], table)
    for own, theirs in zip(of_queries, of_keys):
        keys, values = key[theirs], value[theirs]
        for i, token in enumerate(zip(*own)):
            later = len(own[0]) - 1 - i if options["sparse_mode"] == 3 else 0
            chosen = listed_keys(sparse_indices[token][0], options.get("sparse_block_size", 1))
            chosen = [j for j in chosen if j < len(keys) - later]
            scores = query[token] @ keys[chosen].T * scale_value
            if sinks is not None:
                scores = torch.cat([scores, sinks.double()[:, None]], 1)
            out[token] = scores.softmax(1)[:, : len(chosen)] @ values[chosen]
            lowest = scores.new_full((len(scores), 1), torch.finfo(torch.float32).min)
            most[token] = torch.cat([scores.detach(), lowest], 1).amax(1)
            total[token] = (scores.detach() - most[token][:, None]).exp().sum(1)
    if not options.get("return_softmax_lse"):
        return out.to(dtype), torch.empty(0), torch.empty(0)
    return out.to(dtype), most.unsqueeze(-3).float(), total.unsqueeze(-3).float()


def compare(call, got, want):
    # A CPU with bfloat16 products rounds the softmax's weights to that type.
    assert_close(got[0], want[0], scale=8e3 if want[0].dtype == torch.bfloat16 else 20)
    for ours, expected in zip(got[1:], want[1:]):
        assert_close(ours, expected, scale=20)


class Batch:
    """Shapes and lengths for sequences of so many queries and keys. A `page` size gives a cache."""

    def __init__(self, layout, queries, keys, page=0):
        self.layouts = layout, "PA_BSND" if page else layout
        self.query_rows, self.query_lengths = self._side(layout, queries)
        self.key_rows, self.key_lengths = self._side(self.layouts[1], keys)
        self.table = None
        if page:
            width = math.ceil(max(keys) / page)
            self.table = torch.randperm(len(keys) * width).view(-1, width).int()
            self.key_rows = self.table.numel(), page

    @staticmethod
    def _side(layout, counts):
        lengths = torch.tensor(counts, dtype=torch.int32)
        if layout == "TND":
            return (sum(counts),), lengths.cumsum(0).int()
        return (len(counts), max(counts)), lengths


def sample(layout, queries, keys, heads, count, page=0, rope=True, dtype=None, **options):
    batch, dtype = Batch(layout, queries, keys, page), dtype or random.choice(HALVES)
    runs = math.ceil(max(keys) / options.get("sparse_block_size", 1))
    indices = torch.rand(*batch.query_rows, 1, runs).argsort()[..., :count].int()
    indices.flatten(0, -2)[1::3, count // 2] = -1
    shapes = (*batch.query_rows, heads), (*batch.key_rows, 1), (*batch.key_rows, 1)
    if rope:
        for name, shape in zip(("query_rope", "key_rope"), shapes):
            options[name] = torch.randn(*shape, 64).to(dtype)
    if page:
        options["block_table"] = batch.table
    options = {
        "actual_seq_lengths_query": batch.query_lengths,
        "actual_seq_lengths_kv": batch.key_lengths,
        "layout_query": batch.layouts[0],
        "layout_kv": batch.layouts[1],
        "sparse_mode": 3,
        "attention_mode": 2,
        **options,
    }
    return Call(*(torch.randn(*shape, 512).to(dtype) for shape in shapes), indices, 0.04, **options)


def samples():
    """Those with a paged cache, which has no gradient, are in test_sparse_attention.py."""
    statistics = {"return_softmax_lse": True}
    whole = {"actual_seq_lengths_query": None, "actual_seq_lengths_kv": None}
    yield sample("BSND", [3, 1], [20, 9], 8, 12, dtype=torch.float16, **statistics)
    yield sample("TND", [4, 0, 2], [2, 5, 30], 2, 16, **statistics)
    yield sample("TND", [2, 1], [40, 7], 3, 35, sinks=torch.randn(3), sparse_mode=0)
    yield sample("BSND", [2, 2], [9, 9], 5, 4, rope=False, sinks=torch.randn(5), **whole)
    yield sample("TND", [3], [120], 70, 110)


def changed(call, kind=Call, **options):
    return kind(*call.args, **{**call.kwargs, **options})


def bad_inputs():
    call = sample("TND", [3, 1], [20, 9], 4, 6, page=16)
    query, key, value, indices, scale = call.args
    ends = call.kwargs["actual_seq_lengths_query"]
    yield changed(call, attention_mode=0), "attention_mode is 0"
    yield changed(call, sparse_mode=2), "sparse_mode is 2"
    yield changed(call, pre_tokens=5), "pre_tokens and next_tokens"
    yield changed(call, layout_kv="BSND"), "layout_kv is 'BSND'"
    yield changed(call, block_table=None), "block_table goes with"
    yield changed(call, actual_seq_lengths_kv=None), "PA_BSND needs actual_seq_lengths_kv"
    yield changed(call, key_rope=None), "given together"
    yield changed(call, sparse_block_size=3), "power of two"
    yield changed(call, return_softmax_lse=True), "return_softmax_lse does not go with"
    yield Call(query[..., :128], *call.args[1:], **call.kwargs), "512 features"
    yield Call(query, key, value, indices[:2], scale, **call.kwargs), "sparse_indices has shape"
    yield BadValues(query, key, value, indices * 0 - 2, scale, **call.kwargs), "holds -2"
    yield changed(call, BadValues, actual_seq_lengths_query=ends + 1), r"query\[1\] is 5"
    yield (
        changed(call, BadValues, block_table=call.kwargs["block_table"] + 4),
        r"block_table\[0, 0\]",
    )


def make(tokens):
    call = sample("BSND", [1] * tokens, [4096] * tokens, 64, 2048, dtype=torch.bfloat16)
    call.args[3].clamp_(min=0)
    return call


def formula(query, key, value, indices, scale, *, query_rope, key_rope, **_):
    """For one query in each sequence, whose list is full."""
    chosen = torch.arange(len(query))[:, None], indices[:, 0, 0].long(), 0
    queries = for_product(torch.cat([query, query_rope], -1)[:, 0])
    keys = for_product(torch.cat([key[chosen], key_rope[chosen]], -1))
    weights = (queries @ keys.mT * scale).softmax(-1)
    return (weights @ for_product(value[chosen])).to(query.dtype)


OPERATORS = [
    Operator(
        "npu_sparse_flash_attention",
        reference,
        samples,
        bad_inputs,
        compare,
        differentiable=(0, 1, 2, "query_rope", "key_rope"),
        workloads=[Workload("npu_sparse_flash_attention, 2048 keys", make, formula, (8,))],
    )
]
