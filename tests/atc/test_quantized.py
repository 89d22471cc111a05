"""8-bit operators, and the fusion of models that spell them with QuantizeLinear and its inverse."""

import ml_dtypes
import numpy as np
import pytest

from tests.atc._onnx import assert_close, check_nodes, graph_of, normal, run


def codes(random, dtype, *shape):
    return random.integers(0, 256, shape).astype(dtype)


@pytest.mark.parametrize("seed", range(30))
def test_conv_integer_is_exact(seed):
    torch = pytest.importorskip("torch")
    random = np.random.default_rng(seed)
    rank, groups = random.integers(1, 4), random.choice([1, 1, 3])
    channels, filters = (
        random.choice([1, 3, 20, 64, 300][: 6 - rank]),
        groups * random.choice([1, 5, 70]),
    )
    if seed % 5 == 0:
        groups, channels, filters = 37, 1, 37
    kernel, strides, dilations, pads = (random.integers(1, n, rank).tolist() for n in (4, 3, 3, 3))
    pads = [pad - 1 for pad in pads]
    left, right = random.choice(["u1", "i1"], 2)
    x = codes(random, left, 2, groups * channels, *random.integers(5, 9, rank))
    weights = {"w": codes(random, right, filters, channels, *kernel), "p": codes(random, left)}
    weights["q"] = codes(random, right, filters) * np.array(seed % 2, right)
    settings = f"group = {groups}, strides = {strides}, dilations = {dilations}, pads = {pads * 2}"
    (found,) = run(f"y = ConvInteger<{settings}>(x, w, p, q)", {"x": x}, **weights)
    w = weights["w"] - weights["q"].astype(float).reshape(-1, *[1] * (rank + 1))
    operands = map(torch.from_numpy, (x.astype(float) - weights["p"], w))
    expected = getattr(torch, f"conv{rank}d")(
        *operands, None, strides, pads, dilations, int(groups)
    )
    np.testing.assert_array_equal(found, expected.numpy())


@pytest.mark.parametrize("groups", [1, 24])
def test_qlinear_conv(groups):
    random = np.random.default_rng(groups)
    weights = {
        "w": codes(random, "i1", 24, 24 // groups, 3, 3) // 2,
        "t": 2.0 ** random.integers(-9, -6, 24),  # Powers of two, so that all rounding is alike.
        "b": random.integers(-9000, 9000, 24, np.int32),
    }
    counts = check_nodes(
        f"y = QLinearConv<group = {groups}, pads = [1, 1, 1, 1]>(x, s, p, w, t, q, u, p, b)",
        {"x": codes(random, "u1", 2, 24, 9, 9)},
        tolerance=0,
        **{**weights, "s": 0.25, "u": 0.5, "p": np.uint8(101), "q": np.zeros(24, "i1")},
    )
    assert counts == {"Transpose": 2, "QuantConvolution": 1}


def test_a_spelled_out_model_runs_on_codes():
    nodes = """a = QuantizeLinear(x, s, p) b = DequantizeLinear(a, s, p)
        w = DequantizeLinear<axis = 0>(filters, t)
        c = Conv<pads = [1, 1, 1, 1]>(b, w, bias) d = Relu(c)
        e = QuantizeLinear(d, s, p) f = DequantizeLinear(e, s, p)
        g = MaxPool<kernel_shape = [2, 2]>(f) h = QuantizeLinear(g, s, p)
        i = Flatten(h) j = DequantizeLinear(i, s, p)
        v = DequantizeLinear<axis = 0>(matrix, t) k = Gemm<transB = 1>(j, v, bias)
        y = QuantizeLinear(k, u, p)"""
    random = np.random.default_rng(0)
    counts = check_nodes(
        nodes,
        {"x": normal(2, 5, 4, 4)},
        tolerance=0,
        filters=codes(random, "i1", 20, 5, 3, 3),
        matrix=codes(random, "i1", 20, 180),
        t=2.0 ** random.integers(-10, -8, 20),
        bias=np.round(8 * normal(20)) / 8,
        **{"s": 2.0**-5, "u": 2.0**-4, "p": np.uint8(101)},
    )
    assert (counts["QuantConvolution"], counts["QuantMatMul"], counts["Elementwise"]) == (1, 1, 1)
    assert "Convolution" not in counts and len(graph_of("checked.om")["nodes"]) <= 7


@pytest.mark.parametrize("dtype", [ml_dtypes.int4, ml_dtypes.uint4, ml_dtypes.float8_e4m3fn])
def test_weights_of_four_bits_or_fp8_are_widened(dtype):
    w, scales, x = (abs(2 * normal(96, 64)).clip(0, 7)).astype(dtype), normal(3, 64), normal(2, 96)
    nodes = "v = DequantizeLinear<axis = 0, block_size = 32>(w, s) y = MatMul(x, v)"
    expected = x @ (w.astype("f4") * scales.repeat(32, 0))
    assert_close(run(nodes, {"x": x}, w=w, s=scales), [expected])
