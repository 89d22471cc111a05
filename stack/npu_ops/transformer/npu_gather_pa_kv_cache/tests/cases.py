import torch

from tests.operators._contract import BadValues, Call, Operator, Workload


def reference(
    key_cache,
    value_cache,
    block_tables,
    seq_lens,
    key,
    value,
    seq_offset=None,
    is_seq_lens_cumsum=False,
):
    blocks, page = key_cache.shape[:2]
    lengths = (seq_lens.diff() if is_seq_lens_cumsum else seq_lens).tolist()
    places = [(b, j) for b, length in enumerate(lengths) for j in range(length)]
    for token, (b, j) in enumerate(places[: len(key)]):
        column = j // page + (0 if seq_offset is None else int(seq_offset[b]) // page)
        block = int(block_tables[b, column]) if column < block_tables.shape[1] else -1
        for tokens, cache in (key, key_cache), (value, value_cache):
            tokens[token] = cache[block, j % page] if 0 <= block < blocks else 0


def sample(lengths, room, heads, sizes, dtype, page=4, **options):
    width = -(-max(lengths) // page)
    table = torch.randperm(len(lengths) * width).view(-1, width).int()
    caches = [(torch.randn(table.numel(), page, heads, size) * 20).to(dtype) for size in sizes]
    lengths = torch.tensor(lengths, dtype=torch.int32)
    if options.get("is_seq_lens_cumsum"):
        lengths = torch.cat([lengths[:1] * 0, lengths.cumsum(0).int()])
    return Call(
        *caches,
        table,
        lengths,
        *(torch.ones(room, heads, size, dtype=dtype) for size in sizes),
        **options,
    )


def samples():
    yield sample([9, 0, 3], 12, 2, (7, 3), torch.float16)
    yield sample([9, 5], 11, 1, (8, 8), torch.int8, is_seq_lens_cumsum=True)
    yield sample([9, 5], 16, 2, (8, 8), torch.float32, seq_offset=torch.tensor([6, 3]).int())
    outside = sample([9, 5], 14, 2, (8, 8), torch.float16)
    outside.args[2][:, 0] = torch.tensor([-1, 99])
    yield outside
    yield sample([150, 50], 200, 4, (128, 64), torch.bfloat16, page=16)


def bad_inputs():
    keys, values, table, lengths, key, value = sample([9, 3], 12, 2, (8, 8), torch.float16).args
    yield Call(keys, values, table.float(), lengths, key, value), "block_tables"
    yield Call(keys, values, table, lengths[:1], key, value), "seq_lens has shape"
    yield Call(keys, values, table, lengths, key, value[:3]), "key has 12 tokens"
    yield BadValues(keys, values, table, -lengths, key, value), "negative length"


def formula(key_cache, value_cache, table, lengths, key, value):
    """For sequences that fill their blocks."""
    for tokens, cache in (key, key_cache), (value, value_cache):
        tokens.view(cache.shape).copy_(cache.index_select(0, table.flatten()))


def make(tokens):
    return sample([tokens // 4] * 4, tokens, 8, (128, 128), torch.bfloat16, page=128)


OPERATORS = [
    Operator(
        "npu_gather_pa_kv_cache",
        reference,
        samples,
        bad_inputs,
        workloads=[Workload("npu_gather_pa_kv_cache", make, formula)],
    )
]
