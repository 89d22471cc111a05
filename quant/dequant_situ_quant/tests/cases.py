import math
import random

import torch

from tests.operators import _quant_formulas as plain
from tests.operators._contract import HALVES, Call, Operator, Workload, random_counts, random_shape
from tests.operators._formats import compare_int8_rows, to_integer


def reference(
    x,
    *,
    weight_scale=None,
    activation_scale=None,
    bias=None,
    quant_scale=None,
    quant_offset=None,
    group_index=None,
    beta=4.0,
    linear_beta=25.0,
    activate_left=True,
    quant_type="dynamic",
):
    d, live, expert = x.float(), torch.tensor(True), None
    if group_index is not None:
        expert = (torch.arange(len(x))[:, None] >= group_index.clamp(min=0).cumsum(0)).sum(1)
        live = expert < len(group_index)

    def per_row(tensor):
        return tensor.flatten() if expert is None else tensor[expert * live]

    if weight_scale is not None:
        d = d * per_row(weight_scale)
    if activation_scale is not None:
        d = d * activation_scale.view(-1, 1)
    if bias is not None:
        d = d + per_row(bias)
    v = plain.situ(d, beta, linear_beta, activate_left)

    if quant_type.lower() == "static":
        divisor = 1 if quant_scale.tolist() == [0] else quant_scale
        offset = 0 if quant_offset is None else quant_offset
        return to_integer(v / divisor + offset), torch.zeros(x.shape[:-1])
    if quant_scale is not None:
        v = v * quant_scale
    scale = v.abs().amax(-1) * (1 / 127)
    scale = torch.where(scale == 0, 1, scale)
    return to_integer(v * (1 / scale[..., None])) * live[..., None], torch.where(live, scale, 0)


def int8_sample(shape, quant_type):
    width = shape[-1]

    def per_column(count, size, optional=True):
        choices = [(torch.rand(n) + 0.5) * size for n in (1, count, count)]
        return random.choice(choices + [None] * optional)

    return {
        "x": torch.randint(-128, 128, shape, dtype=torch.int8),
        "weight_scale": per_column(width, 0.05, optional=False),
        "bias": per_column(width, 1),
        "quant_scale": per_column(width // 2, 0.1, optional=quant_type == "dynamic"),
        "quant_offset": per_column(width // 2, 5),
        "quant_type": quant_type,
    }


def int32_sample(rows, width):
    grouped = random.random() < 0.6
    shape = (3, width) if grouped else random.choice([(width,), (1, width)])
    counts = random_counts(random.randint(0, rows + 2), 3) - random.randint(0, 1)
    return {
        "x": torch.randint(-5000, 5000, (rows, width), dtype=torch.int32),
        "weight_scale": torch.rand(shape) * 0.01,
        "activation_scale": torch.rand(random.choice([(rows,), (rows, 1)])),
        "bias": random.choice([None, torch.randn(shape)]),
        "group_index": counts if grouped else None,
    }


def samples():
    def width():
        return 2 * random.randint(1, 70)

    special = torch.tensor([0.0, 1.0, math.inf, math.nan])
    drawn = [
        *(int8_sample([*random_shape(1), width()], kind) for kind in ["dynamic", "Static"] * 4),
        *(int32_sample(random.randint(1, 9), width()) for _ in range(5)),
        *({"x": 3 * torch.randn(5, width()).to(dtype)} for dtype in HALVES),
        {"x": torch.cartesian_prod(special, special).half(), "linear_beta": 0.0},
        int8_sample([3, 8], "static") | {"quant_scale": torch.zeros(1)},
        int8_sample([2, 70002], "dynamic"),
        int32_sample(100, 1024),
        {"x": torch.zeros(0, 8).half()},
    ]
    for inputs in drawn:
        options = {
            "beta": random.choice([4.0, -1.5]),
            "linear_beta": random.choice([0.0, 25.0]),
            "activate_left": random.random() < 0.5,
        }
        yield Call(inputs.pop("x"), **options | inputs)


def bad_inputs():
    x, row, one = torch.ones(4, 8), torch.ones(8), torch.ones(1)
    int32 = {"weight_scale": row, "activation_scale": torch.ones(4)}
    yield Call(x), "x has dtype float32"
    yield Call(x.half()[:, :7]), "x has shape.*even"
    yield Call(x.half()[:, :0]), "x has.*empty"
    yield Call(x.half()[None]), "x has"
    yield Call(x.half(), bias=row), "bias is not taken"
    yield Call(x.half(), beta=0.0), "beta"
    yield Call(x.half(), quant_type="other"), "quant_type"
    yield Call(x.char()), "weight_scale is required"
    yield Call(x.char(), weight_scale=row[:4]), "weight_scale has shape"
    yield Call(x.char(), weight_scale=row.half()), "weight_scale has dtype"
    yield Call(x.char(), weight_scale=row, quant_type="static"), "quant_scale is required"
    yield Call(x.char(), **int32), "activation_scale is not taken"
    yield Call(x.int(), weight_scale=row), "activation_scale is required"
    yield Call(x.int(), weight_scale=row, activation_scale=one), "activation_scale has shape"
    yield Call(x.int(), **int32, group_index=torch.tensor([4])), "weight_scale has shape"
    yield Call(x.int(), **int32, quant_type="static"), "quant_type"


def make(rows):
    x = torch.randint(-5000, 5000, (rows, 8192), dtype=torch.int32)
    return Call(x, weight_scale=torch.rand(8192) * 0.01, activation_scale=torch.rand(rows, 1))


def formula(x, *, weight_scale, activation_scale):
    return plain.int8_rows(plain.situ(x * weight_scale * activation_scale, 4.0, 25.0, True))


NAME = "dequant_situ_quant"
OPERATORS = [
    Operator(
        NAME,
        reference,
        samples,
        bad_inputs,
        compare_int8_rows,
        workloads=[Workload(NAME, make, formula)],
    )
]
