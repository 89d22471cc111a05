import math
import random

import torch

from tests.operators._contract import HALVES, Call, Operator, Workload, assert_close, for_product
from tests.operators._formats import (
    E2M1,
    assert_codes_close,
    assert_mx_close,
    mx_quantize,
    pack_nibbles,
    to_integer,
    unpack_nibbles,
)


def reference(
    x, p1, p2, clip_ratio=1.0, dst_dtype=16, dst_type_max=0.0, group_list=None, group_list_type=0
):
    z = (p1.double() @ (x.double() @ p2.double()).to(x.dtype).double()).float()
    if dst_dtype == 296:
        return mx_quantize(
            z.bfloat16().flatten(1), E2M1, 2 if dst_type_max else 0, dst_type_max=dst_type_max
        )
    z, clip = z.half().float(), torch.tensor(clip_ratio)
    peak = z.abs().amax((1, 2))
    factor = torch.where(peak == 0, 7, torch.tensor(7.0) / clip / peak)
    codes = to_integer((z * factor[:, None, None]).half().float(), 4)
    out, scale = pack_nibbles(codes).view(torch.int32), peak * clip / 7
    if group_list is not None:
        live = int([group_list[-1:], group_list, group_list[..., -1]][group_list_type].sum())
        if live > 0:
            out[live:], scale[live:] = 0, 0
    return out, scale


def make(tokens, rows=64, columns=64, dtype=torch.bfloat16, **options):
    transforms = (torch.randn(n, n) / n**0.5 for n in (rows, columns))
    return Call(
        *(t.to(dtype) for t in (torch.randn(tokens, rows, columns), *transforms)), **options
    )


def samples():
    lists = [[1, 3], [2, 0, 1], [[7, 1], [9, 2]]]
    for dtype in HALVES:
        for kind, groups in enumerate(lists):
            options = {"group_list": torch.tensor(groups), "group_list_type": kind}
            yield make(
                5, random.randint(1, 40), 8 * random.randint(1, 9), dtype, clip_ratio=0.9, **options
            )
        special = make(30, 49, 72, dtype)
        special.args[0][0], special.args[0][1, 2, 3] = 0, math.nan
        yield special
        for limit in 0.0, 6.0, 9.5:
            yield make(
                4,
                random.randint(1, 40),
                2 * random.randint(1, 30),
                dtype,
                dst_dtype=296,
                dst_type_max=limit,
            )


def compare(call, got, want):
    if got[0].dtype == torch.uint8:
        return assert_mx_close(got, want, E2M1)
    ours, theirs = ((unpack_nibbles(t.view(torch.uint8)) ^ 8).long() for t in (got[0], want[0]))
    assert_codes_close(ours, theirs)
    assert_close(got[1].half(), want[1].half(), steps=4)


def bad_inputs():
    x, p1, p2 = make(2, 4, 8).args
    yield Call(x.float(), p1, p2), "x has dtype"
    yield Call(x[..., :6], p1, p2[:6, :6]), "multiple of 8"
    yield Call(x, p2, p2), "kronecker_p1 has shape"
    yield Call(x, p1, p2[:0, :0], dst_dtype=296), "kronecker_p2"
    yield Call(x, p1, p2, clip_ratio=0.0), "clip_ratio"
    yield Call(x, p1, p2, dst_dtype=2), "dst_dtype"
    yield Call(x, p1, p2, dst_type_max=5.0), "dst_type_max"
    yield Call(x, p1, p2, group_list=torch.ones(2).long(), group_list_type=2), "group_list has"
    yield Call(x, p1, p2, dst_dtype=296, group_list=torch.ones(2).long()), "group_list"


def formula(x, p1, p2):
    """With bfloat16 products where they are faster. They round once more than the operator does."""
    z = (for_product(p1) @ (for_product(x) @ for_product(p2))).float()
    peak = z.abs().amax((1, 2), keepdim=True)
    codes = (z * (7 / peak)).round().to(torch.int8)
    return (codes[..., 0::2] & 15 | codes[..., 1::2] << 4).view(torch.int32), peak / 7


OPERATORS = [
    Operator(
        "flat_quant",
        reference,
        samples,
        bad_inputs,
        compare,
        workloads=[Workload("flat_quant", make, formula)],
    )
]
