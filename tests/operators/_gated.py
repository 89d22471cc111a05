"""What the cases of the gated activations share."""

import math
import random

import torch

from tests.operators._contract import FLOATS, Call, random_shape

SPECIAL = [math.nan, math.inf, -math.inf, 0.0, -0.0, 2.0, -2.0, 100.0, -100.0, 6e4, 1e-7]


def special_pairs(dtype):
    """[n, 2]: every special value with every other."""
    return torch.cartesian_prod(torch.tensor(SPECIAL), torch.tensor(SPECIAL)).to(dtype)


def inputs_with_even_dim():
    """(x, dim) of every dtype, with x even along dim."""
    cases = [([0, 6], -1), ([4, 0], 1), ([130, 1600], -1), ([2, 40002], 1), ([6, 4, 33], 1)]
    for _ in range(5):
        shape = random_shape(1, 4)
        dim = random.randrange(-len(shape), len(shape))
        shape[dim] = 2 * random.randint(1, 70)
        cases.append((shape, dim))
    for dtype in FLOATS:
        for shape, dim in [([9, 70], -1), *cases, ([7, 96], -1)]:
            yield (3 * torch.randn(shape)).to(dtype), dim


def gradient_through(reference, grad, x, *args, **kwargs):
    """The gradient of a forward reference, by autograd in float32."""
    wide = x.detach().float().requires_grad_()
    with torch.enable_grad():
        return torch.autograd.grad(reference(wide, *args, **kwargs), wide, grad.float())[0].to(
            x.dtype
        )


def gradient_samples(forward_samples, reference):
    """The forward samples, each with a gradient of its result in front."""
    for call in forward_samples():
        yield Call(torch.randn_like(call(reference)), *call.args, **call.kwargs)


def bad_halves():
    """Calls that any activation with a `dim` refuses."""
    yield Call(torch.ones(4, 7)), r"shape \[4, 7\], but its last dimension must be even"
    yield Call(torch.ones(3, 8), dim=0), r"shape \[3, 8\].* must be even"
    yield Call(torch.ones(4, 8), dim=2), "dim"
    yield Call(torch.ones(())), "has shape"
    yield Call(torch.ones(4, 8).int()), "has dtype int32"
    yield Call(torch.ones([2] * 9)), "rank"


def bad_gradients(name):
    grad, x = torch.ones(4, 4), torch.ones(4, 8)
    yield Call(grad[:3], x), f"{name} has shape"
    yield Call(grad.half(), x), f"{name} has dtype"
    yield Call(grad, torch.ones(4, 9)), "must be even"
    yield Call(grad, x, dim=-3), "dim"


def wide_input(rows):
    return torch.randn(rows, 8192).bfloat16()


def wide_gradient(rows):
    return torch.randn(rows, 4096).bfloat16()
