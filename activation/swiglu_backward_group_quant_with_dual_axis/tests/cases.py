import random

import torch

from tests.operators import _quant_formulas as plain
from tests.operators._contract import (
    BadValues,
    Call,
    Operator,
    Workload,
    assert_close,
)
from tests.operators._folders import cases_of
from tests.operators._formats import (
    as_e8m0,
    assert_column_mx_close,
    assert_mx_close,
    dual_axis_mx_quantize,
    format_of,
)
from tests.operators._gated import gradient_through

forward = cases_of("swiglu_group_quant_with_dual_axis")


def reference(grad_y, x, *, weight=None, y_origin=None, group_index=None, dst_type=36, **shape):
    grad = grad_y.float() if weight is None else grad_y.float() * weight.float()[:, None]
    grad_x = gradient_through(forward.activation, grad, x, **shape)
    results = dual_axis_mx_quantize(grad_x, group_index, format_of(dst_type), 1)
    results = [*as_e8m0(results[:2]), *as_e8m0(results[2:])]
    if weight is not None:
        results.append((grad_y.double() * y_origin.double()).sum(-1).to(weight.dtype))
    return results


def compare(call, got, want):
    of = format_of(want[0].dtype)
    assert_mx_close(got[:2], want[:2], of, cancels=True)
    assert_column_mx_close(got[2:4], want[2:4], of, call.kwargs["group_index"], cancels=True)
    if len(want) > 4:
        assert_close(got[4], want[4], scale=call.args[0].shape[1] ** 0.5 * 10)


def samples():
    for x, weight, ends, options in forward.random_inputs():
        grad_y, origin = (torch.randn(len(x), x.shape[1] // 2).to(x.dtype) for _ in range(2))
        if weight is not None:
            options.update(weight=weight, y_origin=origin)
        yield Call(grad_y, x, group_index=ends, dst_type=random.choice([35, 36]), **options)


def bad_inputs():
    grad, x = torch.ones(4, 32).half(), torch.ones(4, 64).half()
    weighted = {"weight": torch.ones(4), "y_origin": grad, "group_index": torch.tensor([1, 4])}
    yield Call(grad[:, :16], x[:, :32]), "x has shape.*multiple of 64"
    yield Call(grad.float(), x.float()), "x has dtype"
    yield Call(grad[:3], x), "grad_y has shape"
    yield Call(grad.bfloat16(), x), "grad_y has dtype"
    for name in weighted:
        yield Call(grad, x, **weighted | {name: None}), name
        yield Call(grad, x, **weighted | {name: weighted[name][None]}), f"{name} has shape"
    yield BadValues(grad, x, group_index=torch.tensor([1, 3])), "group_index ends at 3"
    for name, value in *forward.WRONG_OPTIONS, ("dst_type", 292):
        yield Call(grad, x, **{name: value}), name


def make(rows):
    x, weight, ends = forward.make(rows).args
    grad_y, origin = (torch.randn(rows, 4096).bfloat16() for _ in range(2))
    return Call(grad_y, x, weight=weight, y_origin=origin, group_index=ends)


def formula(grad_y, x, *, weight, y_origin, group_index):
    gate, up = x.float().chunk(2, -1)
    s = gate.sigmoid()
    grad = grad_y * weight[:, None] * s
    grad_x = torch.cat(
        [(grad * up * (1 + gate * (1 - s))).to(x.dtype), (grad * gate).to(x.dtype)], 1
    )
    return *plain.mx_fp8(grad_x), *plain.mx_fp8(grad_x, dim=-2), (grad_y.float() * y_origin).sum(-1)


NAME = "swiglu_backward_group_quant_with_dual_axis"
OPERATORS = [
    Operator(
        NAME, reference, samples, bad_inputs, compare, workloads=[Workload(NAME, make, formula)]
    )
]
