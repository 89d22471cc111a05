import math
import random

import torch
import torch.nn.functional as F

from tests.operators import _gated
from tests.operators._contract import Call, Operator, Workload


def formula(x, limit=7.0):
    gate, up = x.tensor_split(2, -1)
    return F.silu(gate).clamp(max=limit) * up.clamp(-limit, limit)


def reference(x, limit=7.0):
    return formula(x.float(), limit).to(x.dtype)


def samples():
    for x, dim in _gated.inputs_with_even_dim():
        yield Call(x.movedim(dim, -1).contiguous(), random.choice([7.0, 1.5]))


def bad_inputs():
    yield from ((call, message) for call, message in _gated.bad_halves() if not call.kwargs)
    for limit in 0.0, -1.0, math.nan:
        yield Call(torch.ones(4, 8), limit), "limit is"


OPERATORS = [
    Operator(
        "swiglu_clamp",
        reference,
        samples,
        bad_inputs,
        workloads=[Workload("swiglu_clamp", lambda rows: Call(_gated.wide_input(rows)), formula)],
    )
]
