import random

import torch

from tests.operators._contract import FLOATS, Call, Operator, Workload, assert_close


def reference(permuted, sorted_indices, probs=None):
    padded = torch.cat([permuted.double(), permuted.new_zeros(1, permuted.shape[1])])
    inside = (sorted_indices >= 0) & (sorted_indices < len(permuted))
    rows = padded[torch.where(inside, sorted_indices, len(permuted))]
    if probs is not None:
        rows = (rows.unflatten(0, probs.shape) * probs[..., None]).sum(1)
    return rows.to(permuted.dtype)


def compare(call, got, want):
    terms = max(call.args[0].shape[1], call.args[-1].shape[-1] if call.args[-1] is not None else 1)
    for ours, expected in zip(got, want):
        assert_close(ours, expected, scale=10.0 * terms**0.5)


def samples():
    for dtype in FLOATS:
        cases = [
            (random.randint(1, 40), random.randint(1, 140), random.randint(1, 4)) for _ in range(5)
        ]
        for count, width, top_k in [
            (6, 16, 3),
            *cases,
            (0, 8, 2),
            (5, 0, 2),
            (130, 520, 2),
            (2, 5, 512),
            (11, 64, 2),
        ]:
            slots = count * top_k
            # A permutation; one whose last rows were dropped; rows named twice, or never.
            rows, indices = random.choice(
                [
                    (slots, torch.randperm(slots)),
                    (slots * 2 // 3, torch.randperm(slots)),
                    (slots + 1, torch.randint(-1, slots + 2, (slots,))),
                ]
            )
            probs = torch.rand(count, top_k).to(random.choice([dtype, torch.float32]))
            yield Call(
                torch.randn(rows, width).to(dtype),
                indices.int(),
                random.choice([probs, probs, None]),
            )


def gradient_samples():
    for call in samples():
        permuted, *rest = call.args
        yield Call(permuted, torch.randn_like(call(reference)), *rest)


def bad_inputs():
    permuted, indices, probs = torch.ones(8, 6), torch.arange(8).int(), torch.ones(4, 2)
    yield Call(permuted[None], indices, probs), "permuted_tokens has shape"
    yield Call(permuted.int(), indices, probs), "permuted_tokens has dtype"
    yield Call(permuted, indices.long(), probs), "sorted_indices has dtype"
    yield Call(permuted, indices.view(4, 2), probs), "sorted_indices has shape"
    yield Call(permuted, indices, probs[:3]), "probs has shape"
    yield Call(permuted, indices, probs.flatten()), "probs has shape"
    yield Call(permuted, indices, probs.int()), "probs has dtype"
    yield Call(permuted, indices, probs, True, [4, 6]), "padded_mode"


def grad_reference(permuted, grad, sorted_indices, probs=None):
    inputs = [permuted] if probs is None else [permuted, probs]
    leaves = [tensor.double().requires_grad_() for tensor in inputs]
    with torch.enable_grad():
        grads = torch.autograd.grad(
            reference(leaves[0], sorted_indices, *leaves[1:]), leaves, grad.double()
        )
    grads = [gradient.to(tensor.dtype) for gradient, tensor in zip(grads, inputs)]
    return [*grads, grad.new_zeros(())] if probs is None else grads


def grad_bad_inputs():
    permuted, indices, probs = torch.ones(8, 6), torch.arange(8).int(), torch.ones(4, 2)
    yield Call(permuted, permuted, indices, probs), "grad_unpermuted_tokens has shape"
    yield Call(permuted, permuted.half(), indices), "grad_unpermuted_tokens has dtype"
    yield Call(permuted, permuted, indices, None, True), "padded_mode"


def formula(permuted, sorted_indices, probs):
    rows = permuted.index_select(0, sorted_indices).unflatten(0, probs.shape)
    return (rows * probs[..., None]).sum(1)


def grad_formula(permuted, grad, sorted_indices, probs):
    slots = torch.arange(len(sorted_indices))
    order = torch.empty_like(slots).scatter_(0, sorted_indices.long(), slots)
    rows = grad.index_select(0, order // probs.shape[1])
    return rows * probs.flatten()[order, None], (rows * permuted).sum(-1)[sorted_indices]


def make(rows):
    order = torch.rand(rows, 64).topk(4).indices.flatten().argsort(stable=True)
    return Call(
        torch.randn(4 * rows, 2048).bfloat16(),
        order.argsort().int(),
        torch.rand(rows, 4).bfloat16(),
    )


def grad_make(rows):
    permuted, *rest = make(rows).args
    return Call(permuted, torch.randn_like(permuted[:rows]), *rest)


OPERATORS = [
    Operator(
        "npu_moe_token_unpermute",
        reference,
        samples,
        bad_inputs,
        compare,
        differentiable=(0, 2),
        workloads=[Workload("npu_moe_token_unpermute", make, formula)],
    ),
    Operator(
        "npu_moe_token_unpermute_grad",
        grad_reference,
        gradient_samples,
        grad_bad_inputs,
        compare,
        workloads=[Workload("npu_moe_token_unpermute_grad", grad_make, grad_formula)],
    ),
]
