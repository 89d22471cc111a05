import math
import random

import torch
import torch.nn.functional as F

from tests.operators._contract import FLOATS, Call, Operator, Workload, random_counts, random_shape


def live_mask(x, group_index):
    """[..., 1]: whether each row is among the first sum(group_index)."""
    rows = math.prod(x.shape[:-1])
    count = rows if group_index is None else int(group_index.sum())
    return (torch.arange(rows) < count).view(*x.shape[:-1], 1)


def clamped_halves(x, limit):
    half = x.shape[-1] // 2
    gate, up = x[..., :half].float(), x[..., half:].float()
    if limit <= 0:
        return gate, up
    # Not clamp(), which gives a value on the limit a gradient.
    return torch.where(gate >= limit, limit, gate), torch.where(
        up.abs() >= limit, up.detach().sign() * limit, up
    )


def reference(x, weight=None, group_index=None, *, clamp_limit=-1.0):
    gate, up = clamped_halves(x, clamp_limit)
    y = gate / (1 + torch.exp(-gate)) * up
    if weight is not None:
        y = y * weight.reshape(*x.shape[:-1], 1)
    return torch.where(live_mask(x, group_index), y, 0).to(x.dtype)


def samples():
    shapes = [[*random_shape(), 2 * random.randint(1, 70)] for _ in range(5)]
    for dtype in FLOATS:
        for shape in [*shapes, [0, 6], [130, 1600], [2, 40002], [7, 96]]:
            rows = math.prod(shape[:-1])
            yield Call(
                (3 * torch.randn(shape)).to(dtype),
                random.choice([None, torch.randn(rows), torch.randn(1, rows, 1)]),
                random.choice([None, random_counts(random.randint(0, rows + 2), 3)]),
                clamp_limit=random.choice([-1.0, 2.0]),
            )


def bad_inputs():
    x = torch.ones(4, 8)
    yield Call(torch.ones(4, 7)), r"x has shape \[4, 7\], but its last dimension must be even"
    yield Call(torch.ones(())), "x has"
    yield Call(x.int()), "x has dtype int32"
    yield Call(x, torch.ones(3)), "weight has shape"
    yield Call(x, torch.ones(4).half()), "weight has dtype"
    yield Call(x, None, torch.ones(2).int()), "group_index has dtype"
    yield Call(x, None, torch.ones(0).long()), "group_index has shape"
    for limit in 0.0, -2.0, math.nan:
        yield Call(x, clamp_limit=limit), "clamp_limit"


def formula(x):
    gate, up = x.chunk(2, -1)
    return F.silu(gate) * up


def workload(dtype, rows=(512, 4096), backward=False):
    widths = {16: 16, 512: 1536, 4096: 4096}
    return Workload(
        f"swiglu_group {str(dtype)[6:]}{' with backward' if backward else ''}",
        lambda rows: Call(torch.randn(rows, 2 * widths[rows]).to(dtype)),
        formula,
        rows,
        backward,
    )


OPERATORS = [
    Operator(
        "swiglu_group",
        reference,
        samples,
        bad_inputs,
        differentiable=(0, 1),
        workloads=[
            workload(torch.bfloat16),
            workload(torch.float16, rows=(16, 512, 4096)),
            workload(torch.float32),
            workload(torch.bfloat16, rows=(4096,), backward=True),
            workload(torch.float16, rows=(4096,), backward=True),
        ],
    )
]
