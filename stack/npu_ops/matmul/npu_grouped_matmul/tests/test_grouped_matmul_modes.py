"""Quantised modes, each against the same experts as dense float64 weights."""

import pytest
import torch
import torch_npu

from tests.operators._contract import HALVES, Call, assert_close
from tests.operators._formats import HIFLOAT8
from tests.operators._products import codes, pack_int4, pack_scale, scale_of, spread

COUNTS = torch.tensor([1, 0, 5, 40])
ROWS, DEPTH, COLUMNS = 46, 192, 72
AS_HIFLOAT8 = {"x_dtype": HIFLOAT8.code, "weight_dtype": HIFLOAT8.code}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def product(x, weight, group_type=0, **options):
    options = {name: [v] if isinstance(v, torch.Tensor) else v for name, v in options.items()}
    call = Call(
        [x], [weight], group_list=COUNTS.cumsum(0), group_type=group_type, split_item=2, **options
    )
    (y,) = call.npu()(torch_npu.npu_grouped_matmul)
    assert call.meta()(torch_npu.npu_grouped_matmul)[0].shape == y.shape
    return y.cpu()


def dense(x, weights):
    return torch.cat(
        [part @ w.double() for part, w in zip(x.double().split(COUNTS.tolist()), weights)]
    )


def by_row(of_groups):
    return of_groups.repeat_interleave(COUNTS, 0)


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("has_offset", [False, True])
@pytest.mark.parametrize(("bits", "runs"), [(8, ()), (4, ()), (4, (3,)), (4, (4,))])
def test_weight_only(dtype, has_offset, bits, runs):
    x, weight = torch.randn(ROWS, DEPTH).to(dtype), codes(4, DEPTH, COLUMNS, bits=bits)
    scale, offset = torch.rand(2, 4, *runs, COLUMNS).to(dtype)
    bias = torch.randn(4, COLUMNS)
    run = DEPTH // (runs or [1])[0]
    scales, offsets = (spread(t.view(4, -1, COLUMNS), DEPTH, run) for t in (scale, offset))
    want = dense(x, (weight + offsets * has_offset) * scales) + by_row(bias)
    options = {"antiquant_scale": scale, "antiquant_offset": offset if has_offset else None}
    got = product(x, pack_int4(weight) if bits == 4 else weight, bias=bias, **options)
    assert_close(got, want.to(dtype), steps=2)


@pytest.mark.parametrize(("bits", "runs"), [(8, ()), (4, ()), (4, (3,))])
def test_integers_with_packed_scales(bits, runs):
    x, weight = codes(ROWS, DEPTH, bits=bits), codes(4, DEPTH, COLUMNS, bits=bits)
    scale = pack_scale(torch.rand(4, *runs, COLUMNS))
    want = dense(x, weight * spread(scale.view(4, -1, COLUMNS), DEPTH, DEPTH // (runs or [1])[0]))
    if bits == 4:
        x, weight = pack_int4(x), pack_int4(weight, -2)
    assert_close(product(x, weight, scale=scale, output_dtype=torch.bfloat16), want.bfloat16())


def test_int8_by_int4():
    x, weight = codes(ROWS, DEPTH), codes(4, DEPTH, COLUMNS, bits=4)
    scale, tokens = pack_scale(torch.rand(4, 2, COLUMNS)), torch.rand(ROWS)
    scaled = weight * spread(scale, DEPTH, DEPTH // 2)
    options = {"scale": scale, "bias": 8 * scaled.sum(1).float(), "per_token_scale": tokens}
    got = product(x, pack_int4(weight), output_dtype=torch.bfloat16, **options)
    assert_close(got, (dense(x, scaled) * tokens[:, None]).bfloat16(), steps=2)


@pytest.mark.parametrize(("columns", "tokens"), [((4, COLUMNS), ROWS), ((4,), 4), ((4, 1), 4)])
def test_hifloat8(columns, tokens):
    x, weight = map(HIFLOAT8.encode, (torch.randn(ROWS, DEPTH), torch.randn(4, DEPTH, COLUMNS)))
    scale, token_scale = torch.rand(columns), torch.rand(tokens)
    want = dense(HIFLOAT8.decode(x), HIFLOAT8.decode(weight) * scale_of(scale).view(4, 1, -1))
    want *= (token_scale if tokens == ROWS else by_row(token_scale))[:, None]
    options = {"scale": scale, "per_token_scale": token_scale, **AS_HIFLOAT8}
    assert_close(product(x, weight, output_dtype=torch.float32, **options), want.float(), steps=2)


def test_hifloat8_weight_gradients():
    x, grad = map(HIFLOAT8.encode, (torch.randn(ROWS, 20), torch.randn(ROWS, COLUMNS)))
    scale, token_scale = torch.rand(4, COLUMNS), torch.rand(4)
    parts = [HIFLOAT8.decode(t).double().split(COUNTS.tolist()) for t in (x, grad)]
    want = torch.stack([a.T @ b for a, b in zip(*parts)]) * (scale * token_scale[:, None])[:, None]
    options = {"scale": scale, "per_token_scale": token_scale, **AS_HIFLOAT8}
    got = product(x.T, grad, group_type=2, output_dtype=torch.float32, **options)
    assert_close(got, want.float(), steps=2)


def test_an_integer_weight_needs_its_scale():
    x, weight = torch.ones(ROWS, DEPTH).half(), codes(4, DEPTH, COLUMNS, bits=4)
    with pytest.raises(RuntimeError, match="needs antiquant_scale"):
        product(x, weight)
    with pytest.raises(RuntimeError, match="runs must divide K"):
        product(x, pack_int4(weight), antiquant_scale=torch.ones(4, 5, COLUMNS).half())
