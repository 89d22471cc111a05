import itertools
import math
import random

import torch
from torch.nn.functional import scaled_dot_product_attention

from tests.operators._contract import HALVES, BadValues, Call, Operator, Workload, assert_close

TRIANGLE = torch.ones(2048, 2048, dtype=torch.int8).triu(1)
SECOND_NAMES = {
    "actual_seq_lengths": "actual_seq_qlen",
    "actual_seq_lengths_kv": "actual_seq_kvlen",
    "num_heads": "num_query_heads",
    "scale": "softmax_scale",
    "softmax_lse_flag": "return_softmax_lse",
    "quant_scale2": "quant_scale_out",
    "quant_offset2": "quant_offset_out",
    **{f"{x}_antiquant_scale": f"dequant_scale_{x}" for x in ("key", "value")},
    **{f"{x}_antiquant_offset": f"dequant_offset_{x}" for x in ("key", "value")},
    **{f"{x}_antiquant_mode": f"{x}_quant_mode" for x in ("key", "value")},
}


def to_bsnd(tensor, layout, heads):
    if layout == "BSH":
        return tensor.unflatten(2, (heads, -1))
    letters = layout.replace("T", "S")
    return torch.einsum(
        f"{letters.rjust(4, 'B')}->BSND", tensor[None] if len(layout) == 3 else tensor
    )


def from_bsnd(tensor, layout):
    if layout == "BSH":
        return tensor.flatten(2)
    moved = torch.einsum(f"BSND->{layout.replace('T', 'S').rjust(4, 'B')}", tensor).contiguous()
    return moved[0] if len(layout) == 3 else moved


def pages_of(cache, heads):
    """As [blocks, P, N, D]."""
    if cache.dim() == 5:
        return cache.permute(0, 3, 1, 2, 4).flatten(3)
    return to_bsnd(cache, "BSH" if cache.dim() == 3 else "BNSD", heads)


def spans(lengths, batch, whole, cumulative):
    """The batch index and the slice of each sequence."""
    if cumulative:
        return [(0, slice(start, end)) for start, end in zip([0, *lengths], lengths)]
    return [(b, slice(0, n)) for b, n in zip(range(batch), itertools.cycle(lengths or [whole]))]


def hidden_scores(options, b, queries, keys, single):
    mask, mode = options.get("atten_mask"), options.get("sparse_mode", 0)
    distance = torch.arange(keys) - torch.arange(queries)[:, None]
    if mask is None:
        return torch.zeros(queries, keys, dtype=torch.bool)
    if single:
        return mask[b, None, :keys] != 0
    distance = distance - (keys - queries if mode >= 3 else 0)
    outside = (-distance > options.get("pre_tokens", 2**31)) | (
        distance > options.get("next_tokens", 2**31)
    )
    if mode >= 2:
        return outside if mode == 4 else distance > 0
    given = (mask[b, 0] if mask.dim() == 4 else mask)[:queries, :keys] != 0
    return given if mode == 1 else given | outside


def dequantised(rows, options, name, b):
    def numbers(kind, default):
        stacked = options.get(f"antiquant_{kind}")
        own = (
            options.get(f"{name}_antiquant_{kind}")
            if stacked is None
            else stacked[int(name == "value")]
        )
        if own is None:
            return default
        if options.get(f"{name}_antiquant_mode"):
            return own[b, : len(rows), None, None].double()
        return own.double().reshape(rows.shape[1:] if own.numel() > 1 else 1)

    return (rows + numbers("offset", 0)) * numbers("scale", 1)


def reference(query, key, value, **options):
    layouts = options.get("input_layout", "BSH").split("_")
    layout, heads, table = layouts[0], options["num_heads"], options.get("block_table")
    key_heads, packed = options.get("num_key_value_heads") or heads, "T" in layout
    dtype, query = query.dtype, to_bsnd(query, layout, heads).double()
    sides = [key, value]
    if "query_rope" in options:
        query = torch.cat([query, to_bsnd(options["query_rope"], layout, heads).double()], -1)
        sides.append(options["key_rope"])
    sides = [
        to_bsnd(t, layout, key_heads) if table is None else pages_of(t, key_heads) for t in sides
    ]
    single = query.shape[1] == 1 and not packed
    of_queries = spans(options.get("actual_seq_lengths"), *query.shape[:2], packed)
    of_keys = spans(
        options.get("actual_seq_lengths_kv"),
        len(of_queries),
        sides[0].shape[1],
        packed and table is None,
    )
    out = query.new_zeros(*query.shape[:3], sides[1].shape[3])
    lse = query.new_full((*query.shape[:3], 1), math.inf)
    for b, (own, theirs) in enumerate(zip(of_queries, of_keys)):
        if table is None:
            k, v, *rope = (side[theirs].double() for side in sides)
        else:
            j, page = torch.arange(theirs[1].stop), options["block_size"]
            k, v, *rope = (side[table[b, j // page], j % page].double() for side in sides)
        k, v = (
            torch.cat([dequantised(k, options, "key", b), *rope], -1),
            dequantised(v, options, "value", b),
        )
        k, v = (t.repeat_interleave(heads // key_heads, 1) for t in (k, v))
        scores = torch.einsum("ihd,jhd->hij", query[own], k) * options["scale"]
        if "pse_shift" in options:
            scores += options["pse_shift"][b, :, : scores.shape[1], : len(k)]
        scores = scores.masked_fill(hidden_scores(options, b, *scores.shape[1:], single), -math.inf)
        total = scores.logsumexp(-1, keepdim=True)
        if "learnable_sink" in options:
            total = total.logaddexp(options["learnable_sink"].double()[:, None, None])
        total = total.masked_fill(total == -math.inf, math.inf)
        out[own] = torch.einsum("hij,jhd->ihd", (scores - total).exp(), v)
        lse[own] = total.transpose(0, 1)
    if "quant_scale2" in options:
        out = out * options["quant_scale2"].view(heads, -1) + options["quant_offset2"].view(
            heads, -1
        )
        out, dtype = out.round().clamp(-128, 127), torch.int8
    lse = (
        from_bsnd(lse, "TND" if packed else "BNSD")
        if options.get("softmax_lse_flag")
        else torch.empty(0)
    )
    return from_bsnd(out, layouts[-1]).to(dtype), lse.float()


def compare(call, got, want):
    if want[0].dtype == torch.int8:
        assert (got[0].int() - want[0].int()).abs().max() <= 1
        assert (got[0] != want[0]).float().mean() < 0.01
    else:
        # A CPU with bfloat16 products rounds the softmax's weights to that type.
        assert_close(got[0], want[0], scale=8e3 if want[0].dtype == torch.bfloat16 else 20)
    for ours, expected in zip(got[1:], want[1:]):
        assert_close(ours, expected, scale=20)


def sample(
    layout,
    queries,
    keys,
    heads=(4, 2),
    sizes=(32, 32),
    page=0,
    rank=3,
    rope=False,
    dtype=None,
    int8=False,
    **options,
):
    """`queries` and `keys` are each sequence's. A `page` size gives a cache of that rank."""
    dtype, source, batch = dtype or random.choice(HALVES), layout.split("_")[0], len(queries)
    packed = "T" in source

    def rows(lengths, count, size):
        outer = (1, sum(lengths)) if packed else (batch, max(lengths))
        return from_bsnd(torch.randn(*outer, count, size), source)

    def key_rows(size):
        if not page:
            return rows(keys, heads[1], size)
        cache = torch.randn(table.numel(), page, heads[1], size)
        if rank == 5:
            return cache.unflatten(3, (-1, 16)).permute(0, 2, 3, 1, 4).contiguous()
        return from_bsnd(cache, "BSH" if rank == 3 else "BNSD")

    if page:
        width = -(-max(keys) // page) + 1
        table = torch.randperm(batch * width).view(batch, width).int()
        table[:, -1] = -5  # Never read.
        options.update(block_table=table, block_size=page)
    if rope:
        options.update(
            query_rope=rows(queries, heads[0], 64).to(dtype), key_rope=key_rows(64).to(dtype)
        )
    if options.get("sparse_mode", 0) >= 2:
        options["atten_mask"] = TRIANGLE
    key, value = (
        (key_rows(size) * 30).to(torch.int8) if int8 else key_rows(size).to(dtype) for size in sizes
    )
    return Call(
        rows(queries, heads[0], sizes[0]).to(dtype), key, value,
        actual_seq_lengths=list(itertools.accumulate(queries)) if packed else queries,
        actual_seq_lengths_kv=list(itertools.accumulate(keys)) if packed and not page else keys,
        num_heads=heads[0], num_key_value_heads=heads[1], scale=sizes[0] ** -0.5,
        input_layout=layout, **options,
    )  # fmt: skip


def samples():
    half, lse = {"dtype": torch.float16}, {"softmax_lse_flag": True}
    yield sample("BSH", [9, 3], [20, 11], **lse)
    for layout in "BNSD_BSND", "BSH_BNSD", "BSND_NBSD", "TND_NTD", "NTD_TND":
        yield sample(layout, [7, 2, 0], [5, 40, 3], sizes=(24, 17), **lse)
    yield sample("NSD", [6], [33])
    yield sample("TND", [70, 3, 1], [50, 2, 0], sparse_mode=3, **lse)
    yield sample("TND", [1, 6], [90, 200], page=16, sparse_mode=4, pre_tokens=37, next_tokens=0)
    yield sample(
        "TND", [1, 1, 2], [1100, 33, 600], (14, 2), (64, 80), page=128, sparse_mode=3, **lse
    )
    yield sample("BNSD", [1, 1], [70, 16], (5, 1), page=16, rank=4)
    yield sample("TND", [1, 8], [70, 20], page=32, rank=5, rope=True, sparse_mode=3)
    yield sample("BSND", [9, 2], [20, 11], rope=True, sparse_mode=2)
    mask = torch.rand(2, 1, 9, 48) < 0.5
    shift = torch.randn(2, 4, 9, 41).half()
    yield sample("BNSD", [9, 2], [40, 35], atten_mask=mask, sparse_mode=1, pse_shift=shift, **half)
    yield sample("BNSD", [9, 2], [40, 35], atten_mask=mask[0, 0], pre_tokens=2, next_tokens=5)
    yield sample("BSH", [1, 1], [40, 35], atten_mask=mask[:, 0, 0].to(torch.uint8), **lse)
    scales, tokens = (torch.rand(2, 64) / 30).half(), torch.rand(2, 2, 40) / 30
    for numbers, mode in (scales, 0), (tokens, 1):
        options = {}
        for name, own in zip(("key", "value"), numbers):
            options.update({f"{name}_antiquant_scale": own, f"{name}_antiquant_offset": own * 99})
            options[f"{name}_antiquant_mode"] = mode
        yield sample("BSH", [6, 1], [40, 35], int8=True, **options, **half)
    yield sample("BSH", [1], [50], page=32, int8=True, antiquant_scale=scales[:, :1], **half)
    quantisation = {"quant_scale2": torch.rand(128) * 90, "quant_offset2": torch.randn(128)}
    yield sample("BSND", [6, 6], [40, 35], **quantisation, **half)
    yield sample("TND", [100, 1], [130, 7], (8, 2), (128, 128), page=128, sparse_mode=3)


def changed(call, kind=Call, **options):
    return kind(*call.args, **{**call.kwargs, **options})


def bad_inputs():
    call = sample("TND", [3, 1], [20, 9], page=16, sparse_mode=3)
    yield call.map(lambda t: t.float() if t.is_floating_point() else t), "query"
    yield changed(call, input_layout="SBH"), "input_layout is 'SBH'"
    yield changed(call, num_heads=0), "num_heads is 0"
    yield changed(call, num_key_value_heads=3), "must divide num_heads"
    yield changed(call, sparse_mode=5), "sparse_mode is 5"
    yield changed(call, atten_mask=TRIANGLE[:64]), "upper triangle"
    yield changed(call, atten_mask=None), "needs atten_mask"
    yield changed(call, block_size=32), "block_size is 32"
    yield changed(call, actual_seq_lengths=[1, 3]), "must end at the number of query tokens"
    yield changed(call, actual_seq_lengths_kv=None), "actual_seq_lengths_kv is needed"
    yield changed(call, actual_seq_lengths_kv=[49, 1]), r"actual_seq_lengths_kv\[0\] is 49"
    yield changed(call, BadValues, actual_seq_lengths_kv=[48, 1]), r"block_table\[0, 2\] is -5"
    yield changed(call, query_rope=call.args[0]), "given together"
    yield changed(call, key_antiquant_scale=torch.ones(1).half()), "given together"


def first_bad_inputs():
    yield from bad_inputs()
    for name in "dequant_scale1", "kv_padding_size", "key_shared_prefix":
        yield sample("BSH", [2], [2], **{name: torch.ones(1)}), f"{name} is not implemented"


def in_second_form(call):
    return type(call)(
        *call.args, **{SECOND_NAMES.get(name, name): v for name, v in call.kwargs.items()}
    )


def second_reference(*operands, **options):
    first_names = {second: first for first, second in SECOND_NAMES.items()}
    return reference(*operands, **{first_names.get(name, name): v for name, v in options.items()})


def second_samples():
    calls = [call for call in samples() if "antiquant_scale" not in call.kwargs]
    sinks = torch.randn(4).bfloat16()
    calls.append(
        sample("TND", [9, 1], [5, 40], sparse_mode=3, learnable_sink=sinks, softmax_lse_flag=True)
    )
    return map(in_second_form, calls[:1] + calls[-8:])


def second_bad_inputs():
    yield from ((in_second_form(call), pattern) for call, pattern in bad_inputs())
    yield (
        in_second_form(sample("BSH", [2], [2], learnable_sink=torch.ones(4).half())),
        "learnable_sink needs",
    )
    yield in_second_form(sample("BSH", [2], [2], key_dtype=290)), "key_dtype is not implemented"


def paged_call(keys, heads, sizes, page, dtype=None):
    call = sample("TND", [1] * len(keys), keys, heads, sizes, page, dtype=dtype)
    query, *caches = call.args
    caches = [cache.unflatten(2, (heads[1], -1)) for cache in caches]
    out = query.new_zeros(len(keys), heads[0], sizes[1])
    lengths = torch.tensor(keys, dtype=torch.int32)
    return Call(
        query,
        *caches,
        heads[1],
        heads[0],
        call.kwargs["scale"],
        call.kwargs["block_table"],
        lengths,
        out,
    )


def paged_reference(query, keys, values, key_heads, heads, scale, table, lengths, out):
    result, _ = reference(
        query, keys.flatten(2), values.flatten(2), input_layout="TND", scale=scale,
        num_heads=heads, num_key_value_heads=key_heads, block_table=table, block_size=keys.shape[1],
        actual_seq_lengths=list(range(1, len(query) + 1)), actual_seq_lengths_kv=lengths.tolist(),
    )  # fmt: skip
    out.copy_(result)


def paged_samples():
    yield paged_call([40, 1, 0], (4, 2), (32, 16), 16)
    yield paged_call([700, 129], (9, 3), (64, 64), 128)


def paged_bad_inputs():
    args = paged_call([40, 1], (4, 2), (32, 16), 16).args
    yield Call(args[0][0], *args[1:]), "query has shape"
    yield Call(*args[:7], args[7][:1], args[8]), "context_lens has shape"
    yield Call(*args[:8], args[0]), "out has shape"


def decoding(sequences):
    return sample(
        "TND", [1] * sequences, [2048] * sequences, (32, 8), (128, 128), 128, dtype=torch.bfloat16
    )


def decoding_formula(query, key, value, *, block_table, num_key_value_heads, scale, **_):
    """For sequences that fill their blocks. A group's heads are the rows of one product."""
    blocks, heads = block_table[:, :-1].flatten(), num_key_value_heads
    key, value = (
        t.index_select(0, blocks).view(len(query), -1, heads, query.shape[2]).transpose(1, 2)
        for t in (key, value)
    )
    return scaled_dot_product_attention(
        query.unflatten(1, (heads, -1)), key, value, scale=scale
    ).flatten(1, 2)


OPERATORS = [
    Operator(
        "npu_fused_infer_attention_score",
        reference,
        samples,
        first_bad_inputs,
        compare,
        workloads=[
            Workload(
                "npu_fused_infer_attention_score, paged, 2048 keys",
                decoding,
                decoding_formula,
                (1, 16),
            )
        ],
    ),
    Operator(
        "npu_fused_infer_attention_score_v2",
        second_reference,
        second_samples,
        second_bad_inputs,
        compare,
    ),
    Operator(
        "_npu_paged_attention",
        paged_reference,
        paged_samples,
        paged_bad_inputs,
        compare,
        on_host=[7],
    ),
]
