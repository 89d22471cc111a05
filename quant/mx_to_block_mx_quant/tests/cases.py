import random

import torch
import torch.nn.functional as F

from tests.operators._contract import Call, Operator, Workload
from tests.operators._formats import E4M3, FP4, FP8, format_of, unpack_nibbles


def reference(x, mxscale, *, dst_type=292, x_type=296):
    source, to = format_of(x_type), format_of(dst_type)
    values, own = source.decode(unpack_nibbles(x)), mxscale.view(torch.uint8).flatten(-2).long()
    rows, width = values.shape[-2:]
    tiles = F.pad(own, (0, 0, 0, -rows % 64)).unflatten(-2, (-1, 32)).amax(-2)
    tiles = (tiles - (to.emax - source.emax)).clamp(min=0)
    shared = tiles.repeat_interleave(32, -2)[..., :rows, :]
    factors = 2.0 ** (own - shared).double().repeat_interleave(32, -1)[..., :width]
    by_column = tiles.repeat_interleave(32, -1)[..., :width].unflatten(-2, (-1, 2)).mT
    return (
        to.store(to.encode(values * factors)),
        shared.byte().view(mxscale.shape),
        by_column.byte(),
    )


def sample(*shape, least, spread, **options):
    x = torch.randint(256, (*shape[:-1], shape[-1] // 2)).byte()
    scales = torch.randint(least, least + spread, (*shape[:-1], -(-shape[-1] // 64), 2)).byte()
    return Call(x, scales, **options)


def samples():
    for source in FP4:
        for to in FP8:
            for least, spread in (0, 10), (110, 40), (0, 256):
                shape = *random.choice([[], [2]]), random.randint(1, 140), 2 * random.randint(1, 70)
                yield sample(
                    *shape,
                    least=least,
                    spread=spread,
                    x_type=source.code,
                    dst_type=random.choice([to.code, to.dtype]),
                )
    yield sample(3, 2, least=120, spread=12)
    yield sample(20, 8290, least=120, spread=12)


def bad_inputs():
    x, scales = sample(4, 64, least=120, spread=5).args
    yield Call(x[0], scales[0]), "x has shape"
    yield Call(x[:0], scales[:0]), "x has.*empty"
    yield Call(x.char(), scales), "x has dtype"
    yield Call(x, scales.int()), "mxscale has dtype"
    yield Call(x, scales[:, 0]), "mxscale has shape"
    yield Call(x, scales, x_type=40), "x_type"
    yield from ((Call(x, scales, dst_type=code), "dst_type") for code in (36, 290, 296))


def formula(x, mxscale):
    own = mxscale.view(-1, 32, x.shape[1] // 16, 1).int()
    shared = (own.amax(1, keepdim=True) - 6).clamp(min=0)
    factors = ((own - shared + 127).clamp(min=0) << 23).view(torch.float32)
    codes = torch.stack([x & 15, x >> 4], -1).view(*own.shape[:3], 32).float()
    steps = torch.where(codes < 8, codes, codes - 8)
    size = torch.maximum(torch.maximum(steps * 0.5, steps - 2), steps * 2 - 8) * factors
    y = torch.where(codes < 8, size, -size).to(E4M3.dtype)
    tiles = shared.short().view(-1, 2, own.shape[2], 1)
    by_column = (tiles[:, 0] | tiles[:, 1] << 8).expand(-1, -1, 32).contiguous()
    return y, shared.byte().expand_as(own).contiguous(), by_column


NAME = "mx_to_block_mx_quant"
WORKLOAD = Workload(NAME, lambda rows: sample(rows, 4096, least=120, spread=8), formula)
OPERATORS = [Operator(NAME, reference, samples, bad_inputs, workloads=[WORKLOAD])]
