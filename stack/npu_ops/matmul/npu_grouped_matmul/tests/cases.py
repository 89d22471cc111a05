import random

import torch

from tests.operators._contract import (
    FLOATS,
    BadValues,
    Call,
    Operator,
    Workload,
    assert_close,
    for_product,
    random_counts,
)
from tests.operators._formats import E4M3, grouped_mx_quantize, mx_dequantize, mx_quantize

MX = {"scale_dtype": 293, "per_token_scale_dtype": 293, "output_dtype": torch.bfloat16}


def each(tensors, rank):
    return list(tensors[0]) if tensors[0].dim() > rank else tensors


def weight_gradients(x, weight, ends, scale, per_token_scale):
    for group, (start, end) in enumerate(zip([0, *ends], ends)):
        left, right = x[:, start:end], weight[start:end]
        if scale is not None:
            first = start // 64 + group
            left = mx_dequantize(left, per_token_scale[0][:, first:], E4M3)
            right = mx_dequantize(right, scale[0][first:], E4M3, axis=0)
        yield left.double() @ right.double()


def reference(
    x,
    weight,
    *,
    bias=None,
    scale=None,
    per_token_scale=None,
    group_list=None,
    split_item=0,
    group_type=-1,
    group_list_type=0,
    output_dtype=None,
    **_,
):
    dtype = output_dtype or x[0].dtype
    if group_list is not None:
        ends = torch.as_tensor(group_list)
        ends = (ends.cumsum(0) if group_list_type else ends).tolist()
    if group_type == 2:
        return [
            torch.stack([*weight_gradients(*x, *weight, ends, scale, per_token_scale)]).to(dtype)
        ]
    weight, mx = each(weight, 2), x[0].dtype == E4M3.dtype
    if mx:
        x = [mx_dequantize(x[0], per_token_scale[0], E4M3)]
        weight = [mx_dequantize(*both, E4M3, axis=0) for both in zip(weight, scale[0])]
    *parts, rest = x[0].tensor_split(ends) if group_type == 0 else [*x, x[0][:0]]
    ys = [part.double() @ w.double() for part, w in zip(parts, weight)]
    if bias is not None:
        ys = [y + b for y, b in zip(ys, each(bias, 1))]
    if scale is not None and not mx:
        ys = [
            y * s * t[:, None]
            for y, s, t in zip(ys, scale[0], per_token_scale[0].tensor_split(ends))
        ]
    if split_item >= 2:
        ys = [torch.cat([*ys, torch.zeros(len(rest), weight[0].shape[1])])]
    return [y.to(dtype) for y in ys]


def samples():
    for dtype in FLOATS:
        for rows, depth, columns in [random.randint(2, 90) for _ in range(3)], (130, 150, 140):
            x, weight = torch.randn(rows, depth).to(dtype), torch.randn(4, depth, columns).to(dtype)
            counts, bias = random_counts(rows - 1, 4), torch.randn(4, columns)
            by_ends = {"group_list": counts.cumsum(0), "split_item": 2}
            by_counts = {"group_list": counts, "group_list_type": 1, "split_item": 3}
            yield Call([x], [weight], bias=[bias], group_type=0, **by_ends)
            yield Call(
                [x.T.contiguous()],
                [torch.randn(rows, columns).to(dtype)],
                group_type=2,
                **by_counts,
            )
        weights = [w.clone() for w in weight]
        yield Call([x], weights, group_list=counts.cumsum(0).tolist(), group_type=0)
        yield Call(
            [x[:7].clone(), x[7:40].clone()],
            weights[:2],
            bias=list(bias[:2]),
            split_item=2,
            group_type=-1,
        )
        yield Call(
            [x.view(2, 65, -1), x[:3, :9].clone()],
            [weights[0], weights[1][:9, :5].clone()],
            group_type=-1,
        )

    def integers(*shape):
        return [torch.randint(-128, 128, shape, dtype=torch.int8)]

    scales = {"scale": [torch.rand(4, columns) / 99], "per_token_scale": [torch.rand(rows)]}
    yield Call(
        integers(rows, depth),
        integers(4, depth, columns),
        bias=[(99 * bias).int()],
        group_type=0,
        output_dtype=torch.float16,
        **scales,
        **by_counts,
    )

    (x1, s1), (x2, s2) = mx_quantize(x, E4M3), mx_quantize(weight, E4M3, axis=1)
    yield Call([x1], [x2], scale=[s2], per_token_scale=[s1], group_type=0, **MX, **by_ends)
    (x1, s1), (x2, s2) = (
        grouped_mx_quantize(t, counts.cumsum(0), E4M3, 1) for t in (x, torch.randn(rows, 70))
    )
    yield Call(
        [x1.T],
        [x2],
        scale=[s2],
        per_token_scale=[s1.transpose(0, 1)],
        group_type=2,
        **MX,
        **by_ends,
    )


def compare(call, got, want):
    for ours, expected in zip(got, want):
        assert_close(ours, expected, steps=2)


def bad_inputs():
    x, weight = [torch.ones(6, 4)], [torch.ones(2, 4, 8)]
    good = {"group_list": torch.tensor([2, 6]), "group_type": 0, "split_item": 2}
    yield Call(x, [torch.ones(2, 5, 8)], **good), "weight has shape"
    yield Call(x, [weight[0].half()], **good), "weight has dtype"
    for end in 7, 1:
        wrong = {**good, "group_list": torch.tensor([2, end])}
        yield BadValues(x, weight, **wrong), rf"group_list\[1\] is {end}"
    for pattern, option in {
        "group_list has shape": {"group_list": torch.tensor([6])},
        "group_list is needed": {"group_list": None},
        "group_type must be given": {"group_type": None},
        "an entry for each weight": {"split_item": 0},
        "bias has shape": {"bias": [torch.ones(3, 8)]},
        "group_type 1 is not implemented": {"group_type": 1},
        "act_type 1 is not implemented": {"act_type": 1},
        "antiquant_offset need a 16-bit x": {"antiquant_scale": x},
    }.items():
        yield Call(x, weight, **{**good, **option}), pattern


def make(rows):
    counts = torch.multinomial(torch.ones(8), rows, True).bincount(minlength=8).tolist()
    x, weight = torch.randn(rows, 1024).bfloat16(), torch.randn(8, 1024, 2048).bfloat16()
    return Call([x], [weight], group_list=counts, group_list_type=1, group_type=0, split_item=2)


def product(x, weight):
    return (for_product(x) @ for_product(weight)).to(x.dtype)


def formula(x, weight, *, group_list, **_):
    return torch.cat([product(part, w) for part, w in zip(x[0].split(group_list), weight[0])])


def plain_product(dtype):
    """The Cube unit alone: one group."""

    def make(size):
        return Call(
            [torch.randn(size, size).to(dtype)], [torch.randn(size, size).to(dtype)], group_type=-1
        )

    return Workload(f"Cube {str(dtype)[6:]}", make, lambda x, w, **_: product(x[0], w[0]), (1024,))


OPERATORS = [
    Operator(
        "npu_grouped_matmul",
        reference,
        samples,
        bad_inputs,
        compare,
        workloads=[
            Workload("npu_grouped_matmul", make, formula),
            plain_product(torch.float32),
            plain_product(torch.bfloat16),
        ],
    )
]
