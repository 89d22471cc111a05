import torch
import torch.nn.functional as F

from tests.operators._contract import HALVES, BadValues, Call, Operator, Workload, assert_close
from tests.operators._folders import cases_of
from tests.operators._formats import assert_codes_close, to_integer

rope = cases_of("npu_interleave_rope")

MODES = "Norm", "PA", "PA_BNSD", "PA_NZ", "PA_BLK_BNSD", "PA_BLK_NZ"


def places(index, mode, batch, length, rows):
    """(sequence, position, block, row) for each token that is stored."""
    for b in range(batch):
        for s in range(length):
            entry = int(index.reshape(batch, -1)[b, s // rows if "BLK" in mode else s])
            slot = entry + {"Norm": b * rows, "PA_B": s % rows * ("BLK" in mode)}.get(mode[:4], 0)
            if entry >= 0:
                yield b, s, *divmod(slot, rows)


def write(cache, values, scale, index, mode):
    width, rows = values.shape[-1], cache.shape[2 if mode == "Norm" else 1]
    values = values.to(cache.dtype) if scale is None else to_integer(values * scale)
    piece = 32 // cache.element_size() if "NZ" in mode else width
    blocks = cache.view(len(cache), width // piece, rows, piece)
    for b, s, block, row in places(index, mode, len(values), values.shape[2], rows):
        blocks[block, :, row] = values[b, 0, s].view(-1, piece)


def reference(
    kv,
    gamma,
    cos,
    sin,
    index,
    k_cache,
    ckv_cache,
    *,
    k_rope_scale=None,
    c_kv_scale=None,
    epsilon=1e-5,
    cache_mode="Norm",
    is_output_kv=False,
):
    latent, rest = kv.double().split([512, 64], -1)
    c = latent * (latent.square().mean(-1, keepdim=True) + epsilon).rsqrt() * gamma
    r = rope.formula(rest, cos.double(), sin.double())
    write(k_cache, r, k_rope_scale, index, cache_mode)
    write(ckv_cache, c, c_kv_scale, index, cache_mode)
    if not is_output_kv or cache_mode == "Norm":
        r, c = torch.zeros_like(r), torch.zeros_like(c)
    return k_cache, ckv_cache, r.to(kv.dtype), c.to(kv.dtype)


def compare(call, got, want):
    for ours, expected in zip(got, want):
        (assert_codes_close if ours.dtype == torch.int8 else assert_close)(ours, expected)


def sample(dtype, mode, batch=2, length=5, rows=4, int8=(), **options):
    runs = batch * -(-length // rows)
    blocks = (batch, 1, length + 2) if mode == "Norm" else (runs + 1, rows, 1)
    if mode == "Norm":
        index = torch.rand(batch, length + 2).argsort()[:, :length].contiguous()
    elif "BLK" in mode:
        index = torch.randperm(runs + 1)[:runs] * rows
    else:
        index = torch.randint(
            (runs + 1) * rows, (batch * length,)
        )  # Of equal slots, the last wins.
    index.view(-1)[1:2] = -1
    caches = []
    for name, width in ("k_rope_scale", 64), ("c_kv_scale", 512):
        caches.append((9 * torch.randn(*blocks, width)).to(torch.int8 if name in int8 else dtype))
        if name in int8:
            options[name] = 60 * torch.rand(width)
    kv, gamma = torch.randn(batch, 1, length, 576).to(dtype), torch.randn(512).to(dtype)
    tables = (torch.randn(batch, 1, length, 64).to(dtype) for _ in range(2))
    return Call(kv, gamma, *tables, index, *caches, cache_mode=mode, **options)


def samples():
    for dtype, int8 in zip(HALVES, [("k_rope_scale", "c_kv_scale"), ("c_kv_scale",)]):
        for mode in MODES:
            yield sample(dtype, mode, is_output_kv=True)
            yield sample(dtype, mode, 3, 2, int8=int8, epsilon=0.5)
    yield sample(torch.float16, "PA", length=0)
    yield sample(torch.bfloat16, "PA_NZ", 3, 60, 16, is_output_kv=True)
    yield sample(torch.float16, "PA", 3, 1, is_output_kv=True)


def bad_inputs():
    kv, gamma, cos, sin, index, k, ckv = arguments = sample(torch.float16, "PA").args
    paged = {"cache_mode": "PA"}
    yield Call(kv[..., :512], *arguments[1:], **paged), "kv has shape"
    yield Call(kv, gamma.float(), *arguments[2:], **paged), "gamma has dtype"
    yield Call(kv, gamma, cos, sin, index.int(), k, ckv, **paged), "index has dtype"
    yield Call(kv, gamma, cos, sin, index[1:], k, ckv, **paged), "index has shape"
    yield Call(kv, gamma, cos, sin, index, k, ckv[1:], **paged), "ckv_cache has shape"
    yield Call(*arguments), "k_cache has shape"
    yield Call(*arguments, cache_mode="NZ"), "cache_mode is 'NZ'"
    yield Call(*arguments, k_rope_scale=torch.ones(64), **paged), "k_cache has dtype"
    yield Call(*arguments, c_kv_offset=torch.ones(512), **paged), "c_kv_offset are not implemented"
    yield Call(*arguments, v=kv, **paged), "with v is not implemented"
    yield BadValues(kv, gamma, cos, sin, index * 0 + 20, k, ckv, **paged), "index holds 20"


def formula(kv, gamma, cos, sin, index, k_cache, ckv_cache, **_):
    c, r = F.rms_norm(kv[..., :512], [512], gamma, 1e-5), rope.formula(kv[..., 512:], cos, sin)
    k_cache.view(-1, 64).index_copy_(0, index, r.view(-1, 64))
    ckv_cache.view(-1, 512).index_copy_(0, index, c.view(-1, 512))
    return k_cache, ckv_cache, r, c


def make(rows):
    call = sample(torch.bfloat16, "PA", 1, rows, 128, is_output_kv=True)
    call.args[4].copy_(torch.randperm(rows))
    return call


OPERATORS = [
    Operator(
        "npu_kv_rmsnorm_rope_cache",
        reference,
        samples,
        bad_inputs,
        compare,
        workloads=[Workload("npu_kv_rmsnorm_rope_cache", make, formula, (16, 512, 4096))],
    )
]
