"""With SOFT_NPU_MATMUL=cube: products and attention of every form, against float64 on the CPU."""

import itertools
import random

import pytest
import torch
import torch.nn.functional as F
import torch_npu  # noqa: F401

ATEN = torch.ops.aten
DTYPES = (torch.float32, torch.bfloat16, torch.float16)


def strided(*shape, dtype):
    """Random values on the device, in a random layout."""
    order = random.sample(range(len(shape)), len(shape))
    steps = [random.choice((1, 1, 1, 2)) for _ in shape]
    stored = torch.randn([shape[d] * steps[d] + 1 for d in order], dtype=dtype, device="npu")
    whole = stored.permute([order.index(d) for d in range(len(shape))])
    return whole[tuple(slice(1, None, step) for step in steps)]


def exact(tensor):
    return tensor.detach().cpu().double()


def check(ours, expected, size):
    tolerance = 4e-6 if ours.dtype == torch.float32 else 2 * torch.finfo(ours.dtype).eps
    torch.testing.assert_close(exact(ours), expected, rtol=tolerance, atol=tolerance * size)


def products(dtype):
    m, n, k = (random.choice((1, 2, 7, 33, 70, 130)) for _ in range(3))
    batch = random.choice(([], [1], [3]))
    plain, adding = (torch.bmm, "baddbmm") if batch else (torch.mm, "addmm")
    a, b = strided(*batch, m, k, dtype=dtype), strided(*batch, k, n, dtype=dtype)
    c = strided(*random.choice(([n], [m, 1], [*batch, m, n])), dtype=dtype)
    options = {"alpha": random.choice((1, -0.5)), "beta": random.choice((0, 1, 0.25))}
    product = exact(a) @ exact(b)
    total = options["alpha"] * product + options["beta"] * exact(c)
    if options["beta"] == 0:
        c.fill_(torch.nan)
    out = torch.empty(*batch, m, n, dtype=dtype, device="npu")
    check(plain(a, b), product, k**0.5)
    assert plain(a, b, out=out) is out
    check(out, product, k**0.5)
    check(getattr(torch, adding)(c, a, b, **options), total, k**0.5)
    check(getattr(torch, adding)(c, a, b, **options, out=out), total, k**0.5)
    version = out.copy_(c)._version
    check(getattr(out, adding + "_")(a, b, **options), total, k**0.5)
    assert out._version > version


def decoding_products(dtype):
    """A few rows times a layer's weights, which are read where they lie."""
    m, n, k = random.randint(1, 8), random.choice((1, 31, 32, 1100)), random.choice((16, 48, 208))
    x, bias = strided(m, k, dtype=dtype), strided(n, dtype=dtype)
    weight = torch.randn(n, k + random.choice((0, 3)), dtype=dtype, device="npu")[:, :k]
    check(F.linear(x, weight, bias), F.linear(*map(exact, (x, weight, bias))), k**0.5)


def attention(dtype):
    batch, groups, heads = (random.randint(1, 2) for _ in range(3))
    queries, keys, width = (random.choice((1, 5, 17, 64, 100)) for _ in range(3))
    q = torch.randn(batch, queries, groups * heads, width, dtype=dtype).transpose(1, 2)
    k, v = torch.randn(2, batch, groups, keys, width, dtype=dtype)
    hidden = torch.rand(batch, 1, queries, keys) < 0.3
    hidden[0, 0, 0] = True
    mask = random.choice((None, ~hidden, torch.randn(queries, keys, dtype=dtype)))
    options = {"is_causal": mask is None and random.random() < 0.5, "enable_gqa": True}
    options["scale"] = random.choice((None, 0.1))
    grad = torch.randn(q.shape, dtype=dtype)

    def run(convert):
        leaves = [convert(x).requires_grad_() for x in (q, k, v)]
        shift = None if mask is None else convert(mask)
        out = F.scaled_dot_product_attention(*leaves, shift, **options)
        return out, *torch.autograd.grad(out, leaves, convert(grad))

    wide = run(lambda x: x.double() if x.is_floating_point() else x)
    for ours, expected in zip(run(lambda x: x.npu()), wide):
        check(ours, expected, max(expected.abs().max().item(), 4))


def cube_really_runs():
    """Its float32 sums are made in order, which loses the ones that follow a large term."""
    a = torch.ones(64, 4096, device="npu")
    a[:, 0] = 2.0**24
    assert (a @ torch.ones(4096, 64, device="npu") == 2.0**24).all()


def a_large_result_is_streamed_whole():
    a, b, c = (torch.randn(shape, device="npu") for shape in ((2048, 8), (8, 2053), (2053,)))
    check(torch.addmm(c, a, b), exact(c) + exact(a) @ exact(b), 4)


def layouts_are_those_of_meta():
    forward = ATEN._scaled_dot_product_flash_attention_for_cpu
    backward = ATEN._scaled_dot_product_flash_attention_for_cpu_backward

    def strides(x):
        out, statistics = forward(x, x, x)
        grads = backward(out, x, x, x, out, statistics, 0.0, False)
        return [tensor.stride() for tensor in (out, statistics, *grads)]

    for x in torch.randn(2, 3, 5, 8), torch.randn(2, 5, 3, 8).transpose(1, 2):
        assert strides(x.npu()) == strides(x.to("meta"))


def odd_calls_are_left_to_torch():
    x = torch.randn(8, 8, device="npu")
    check(torch.mm(torch._neg_view(x), x), -exact(x) @ exact(x), 4)
    check(torch.mm(x, x, out=x.new_empty(0)), exact(x) @ exact(x), 4)
    assert torch.mm(x[:, :0], x[:0]).count_nonzero() == 0
    for other, message in (x[1:], "shapes"), (x.half(), "dtype"), (x.cpu(), "same device"):
        with pytest.raises(RuntimeError, match=message):
            torch.mm(x, other)
    with pytest.raises(RuntimeError, match="size"):
        torch.addmm(x[:3], x, x)


random.seed(0)
torch.manual_seed(0)
for case, dtype, _ in itertools.product(
    (products, attention, decoding_products), DTYPES, range(40)
):
    case(dtype)
cube_really_runs()
a_large_result_is_streamed_whole()
layouts_are_those_of_meta()
odd_calls_are_left_to_torch()
