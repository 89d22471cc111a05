"""Convolutions and products at the sizes where Cube changes its ways."""

import ml_dtypes
import numpy as np
import pytest

import cann_atc
from tests.atc._onnx import check_nodes, graph, normal, reference


@pytest.mark.parametrize("depth", [24, 600])
@pytest.mark.parametrize("residual_lives_on", [False, True])
def test_a_result_may_overwrite_its_residual(depth, residual_lives_on):
    last = "Add(s, r)" if residual_lives_on else "Identity(s)"
    nodes = f"r = MatMul(x, u)  p = MatMul(x, w)  s = Add(p, r)  t = {last}  y = MatMul(t, v)"
    check_nodes(nodes, {"x": normal(53, depth)}, u=(depth, 400), w=(depth, 400), v=(400, 20))


def test_a_residual_that_is_also_the_operand_is_kept():
    nodes = "r = Conv(x, u)  c = Conv<pads = [1, 1, 1, 1]>(r, w)  s = Add(c, r)  y = Conv(s, u)"
    check_nodes(nodes, {"x": normal(1, 32, 16, 16)}, u=(32, 32, 1, 1), w=(32, 32, 3, 3))


@pytest.mark.parametrize("seed", range(8))
def test_first_layers(seed):
    random = np.random.default_rng(seed)
    kernel, strides, dilations = (random.integers(1, most, 2).tolist() for most in (8, 4, 3))
    options = f"strides = {strides}, dilations = {dilations}, pads = [{seed % 4}, 2, 0, 3]"
    check_nodes(f"y = Conv<{options}>(x, w)", {"x": normal(2, 3, 31, 40)}, w=(20, 3, *kernel))


@pytest.mark.parametrize(
    ("node", "x", "w"),
    [
        ("MatMul", (50, 77), (77, 90)),
        ("Conv<pads = [1, 1, 1, 1]>", (1, 32, 16, 16), (32, 32, 3, 3)),
        ("Conv<group = 2>", (2, 6, 9, 9), (4, 3, 3, 3)),
    ],
)
def test_bfloat16_is_rounded_once(node, x, w):
    def rounded(*shape):
        return normal(*shape).astype(ml_dtypes.bfloat16).astype(np.float32)

    feeds = {"x": rounded(*x)}
    proto = graph(f"y = {node}(x, w)", feeds, w=rounded(*w))
    path = cann_atc.compile(proto, "brain", precision_mode_v2="mixed_bfloat16")
    (ours,), (exact,) = cann_atc.load(path).run(feeds), reference(proto, feeds)
    np.testing.assert_allclose(ours, exact, rtol=2.0**-8, atol=1e-3)
    assert np.array_equal(ours, ours.astype(ml_dtypes.bfloat16).astype(np.float32))
