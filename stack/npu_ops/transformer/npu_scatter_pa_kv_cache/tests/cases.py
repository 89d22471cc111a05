import torch

from tests.operators._contract import BadValues, Call, Operator, Workload


def reference(key, value, key_cache, value_cache, slot_mapping, cache_mode="PA_NZ"):
    for tokens, cache in (key, key_cache), (value, value_cache):
        pages = cache.transpose(1, 2) if cache_mode == "PA_NZ" else cache
        for token, slot in zip(tokens, slot_mapping.tolist()):
            if slot >= 0:
                pages[divmod(slot, pages.shape[1])] = token.reshape(pages.shape[2:])


def functional_reference(key, value, key_cache, value_cache, slot_mapping, **options):
    caches = key_cache.clone(), value_cache.clone()
    reference(key, value, *caches, slot_mapping, **options)
    return caches


def sample(tokens, heads, sizes, dtype, mode="Norm", page=16, index=torch.int32):
    blocks, piece = tokens // page + 2, 32 // dtype.itemsize
    shapes = [
        (blocks, heads * size // piece, page, piece)
        if mode == "PA_NZ"
        else (blocks, page, heads, size)
        for size in sizes
    ]
    shapes = [(tokens, heads, size) for size in sizes] + shapes
    slots = torch.randperm(blocks * page)[:tokens].to(index)
    slots[3::4] = -1
    slots[-1:] = slots[:1]  # The later token stays.
    return Call(*((torch.randn(shape) * 20).to(dtype) for shape in shapes), slots, cache_mode=mode)


def plain_samples():
    yield sample(5, 2, (7, 3), torch.float16, page=3)
    yield sample(0, 2, (8, 8), torch.float32, mode=None)
    yield sample(9, 1, (5, 5), torch.int8, index=torch.int64)
    yield sample(200, 4, (128, 64), torch.bfloat16)


def samples():
    yield from plain_samples()
    for dtype in torch.int8, torch.float32, torch.float16:
        yield sample(21, 2, (32, 64), dtype, "PA_NZ")


def plain_bad_inputs():
    key, value, keys, values, slots = sample(5, 2, (8, 8), torch.float16).args
    yield Call(key, value, keys.float(), values, slots), "key_cache"
    yield Call(key, value[:4], keys, values, slots), "key has 5 tokens, but value has 4"
    yield Call(key, value, keys, values[:1], slots), "value_cache must have the 2 blocks"
    yield Call(key, value, keys, values, slots[:2]), "slot_mapping has shape"
    yield BadValues(key, value, keys, values, slots * 0 + 32), r"slot_mapping\[0\] is 32"


def bad_inputs():
    for call, pattern in plain_bad_inputs():
        yield type(call)(*call.args, cache_mode="Norm"), pattern
    args = sample(5, 2, (8, 8), torch.float16).args
    yield Call(*args), "PA_NZ needs"
    yield Call(*args, cache_mode="Rope"), "cache_mode is 'Rope'"
    yield Call(*args, seq_lens=args[4]), "seq_lens are not implemented"


def make(tokens):
    call = sample(tokens, 8, (128, 128), torch.bfloat16, page=128)
    return Call(*call.args[:4], torch.randperm(len(call.args[2]) * 128)[:tokens], **call.kwargs)


def formula(key, value, key_cache, value_cache, slots, cache_mode):
    key_cache.flatten(0, 1).index_copy_(0, slots, key)
    value_cache.flatten(0, 1).index_copy_(0, slots, value)


OPERATORS = [
    Operator(
        "npu_scatter_pa_kv_cache",
        reference,
        samples,
        bad_inputs,
        workloads=[Workload("npu_scatter_pa_kv_cache", make, formula, (16, 4096))],
    ),
    Operator("npu_scatter_pa_kv_cache_functional", functional_reference, samples, bad_inputs),
    Operator(
        "_npu_reshape_and_cache",
        lambda *args: reference(*args, cache_mode="Norm"),
        lambda: (Call(*call.args) for call in plain_samples()),
        plain_bad_inputs,
    ),
]
