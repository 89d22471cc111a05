import torch

from tests.operators._contract import FLOATS, Call, Operator, assert_close


def reference(permuted, indices, restore_shape):
    tokens = torch.arange(len(indices)) * restore_shape[0] // max(len(indices), 1)
    sums = torch.zeros(restore_shape, dtype=torch.float64).index_add(
        0, tokens, permuted[indices].double()
    )
    return sums.to(permuted.dtype)


def compare(call, got, want):
    for ours, expected in zip(got, want):
        assert_close(ours, expected, scale=10.0)


def samples():
    for dtype in FLOATS:
        for tokens, top_k, width in (7, 1, 40), (0, 1, 8), (5, 3, 33):
            slots = tokens * top_k
            rows = torch.randn(slots, width).to(dtype)
            yield Call(rows, torch.randperm(slots).int(), [tokens, width])


def bad_inputs():
    rows, indices = torch.ones(8, 6), torch.arange(8).int()
    yield Call(rows, indices, [3, 6]), "restore_shape is"
    yield Call(rows, indices, [8]), "restore_shape is"
    yield Call(rows, indices, [4, 5]), "permuted_tokens has shape"
    yield Call(rows, indices.long(), [4, 6]), "sorted_indices has dtype"
    yield Call(rows, indices, [4, 6], probs=rows[:4]), "probs is given.*not implemented"
    yield Call(rows, indices, [4, 6], drop_and_pad=True), "drop_and_pad is True.*not implemented"


def grad_reference(grad, indices, *_):
    copies = grad.repeat_interleave(len(indices) // max(len(grad), 1), 0)
    return torch.empty_like(copies).index_copy(0, indices.long(), copies)


def grad_samples():
    for call in samples():
        rows, indices, shape = call.args
        grad = torch.randn(shape).to(rows.dtype)
        yield Call(grad, indices, indices.clone(), None, None, None, False, shape)


def grad_bad_inputs():
    grad, indices = torch.ones(4, 6), torch.arange(8).int()
    first = grad, indices, indices, None, None
    yield Call(grad[:3], *first[1:], None, False, [3, 6]), "unpermuted_tokens_grad has shape"
    yield Call(*first, grad, False, [4, 6]), "probs is given"
    yield Call(*first, None, True, [4, 6]), "drop_and_pad is True"


NAME = "npu_moe_token_unpermute_with_routing_map"
OPERATORS = [
    Operator(NAME, reference, samples, bad_inputs, compare, differentiable=(0,)),
    Operator(
        f"_{NAME}",
        lambda rows, indices, shape: (reference(rows, indices, shape), indices, indices),
        samples,
        bad_inputs,
        compare,
        differentiable=(0,),
    ),
    Operator(f"{NAME}_grad", grad_reference, grad_samples, grad_bad_inputs),
]
