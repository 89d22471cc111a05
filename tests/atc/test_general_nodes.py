"""The vectorised general nodes against numpy, on seeded shapes that cross their tile sizes."""

import numpy as np
import pytest

import cann_atc
from tests.atc._onnx import check, check_nodes, graph, normal, run

SEEDS = range(12)
SPECIALS = np.float32(
    [0, -0.0, 1, -1, 2, -2, 3, -3, 0.5, -0.5, 1e-40, 3e38, np.inf, -np.inf, np.nan]
)


def shape_for(random, least_rank=1):
    while True:
        shape = random.choice(
            [1, 2, 3, 5, 16, 17, 70, 300, 1100, 9000], random.integers(least_rank, 5)
        )
        if np.prod(shape, dtype=float) < 400_000:
            return tuple(shape.tolist())


def assert_within_ulps(found, exact, ulps):
    with np.errstate(all="ignore"):
        rounded = exact.astype(np.float32)
    np.testing.assert_allclose(found, rounded, rtol=ulps * 2.0**-23, atol=2e-38)
    assert (np.signbit(found) == np.signbit(rounded))[rounded == rounded].all()


@pytest.mark.parametrize(
    ("op", "exact"),
    [("Log", np.log), ("Sin", np.sin), ("Cos", np.cos), ("Softplus", lambda x: np.logaddexp(x, 0))],
)
def test_elementary_functions(op, exact):
    bits = np.random.default_rng(0).integers(0, 2**32, 20000).astype(np.uint32).view(np.float32)
    x = np.concatenate([SPECIALS, bits, 30 * normal(20000), np.float32(np.arange(999) * np.pi / 2)])
    with np.errstate(all="ignore"):
        assert_within_ulps(run(f"y = {op}(x)", {"x": x})[0], exact(x.astype(float)), 3)


def test_pow():
    x = np.concatenate([SPECIALS, np.exp(9 * normal(200)), np.arange(-12, 12, dtype=np.float32)])
    feeds = {"x": x[:, None], "p": np.concatenate([x, 4 * normal(200)])}
    (found,) = run("y = Pow(x, p)", feeds)
    with np.errstate(all="ignore"):
        exact = feeds["x"].astype(float) ** feeds["p"].astype(float)
        is_float = (exact.astype(np.float32) == exact) & (abs(exact) > 1e-37)
    assert_within_ulps(found, exact, 1)
    np.testing.assert_array_equal(found[is_float], exact[is_float])


def test_tests_and_choices_are_one_pass():
    nodes = """a = Greater(x, z) b = IsNaN(z) c = Or(a, b) d = Not(m) e = And(c, d)
        f = Cast<to = 1>(e) g = Where(e, x, z) y = Add(f, g)"""
    x, z = np.broadcast_arrays(SPECIALS[:, None], SPECIALS)
    feeds = {"x": x.copy(), "z": z.copy(), "m": normal(*x.shape) > 1}
    assert check_nodes(nodes, feeds, tolerance=0) == {"Elementwise": 1}


def test_scalars_are_rounded_as_the_float16_that_they_meet():
    feeds = {"x": np.float32([0.1, 0.2])}
    proto = graph("c = Equal(x, tenth) y = Where(c, x, low)", feeds, tenth=0.1, low=-3e38)
    (y,) = cann_atc.load(cann_atc.compile(proto, "half", precision_mode_v2="fp16")).run(feeds)
    assert y.tolist() == [np.float16(0.1), -65504]


@pytest.mark.parametrize("columns", [1, 3, 7, 32, 33, 512, 700])
def test_a_bias_for_each_column(columns):
    feeds = {"x": normal(50_000 // columns, columns), "b": normal(columns)}
    np.testing.assert_array_equal(run("y = Add(x, b)", feeds)[0], feeds["x"] + feeds["b"])


@pytest.mark.parametrize("other", ["bool", "int8", "uint8", "int16", "int32", "int64", "float64"])
def test_casts(other):
    from onnx.helper import np_dtype_to_tensor_dtype

    most = 3e9 if other == "int64" else 100
    x = (
        abs(normal(2051)).clip(0, 1.2)
        * np.float32(most)
        * (1 if other == "uint8" else np.sign(normal(2051, seed=1)))
    )
    nodes = f"y = Cast<to = {np_dtype_to_tensor_dtype(np.dtype(other))}>(x) z = Cast<to = 1>(y)"
    for values in (x, x / np.float32(64)):
        y, z = run(nodes, {"x": values}, "y z")
        np.testing.assert_array_equal(y, values.astype(other))
        np.testing.assert_array_equal(z, values.astype(other).astype(np.float32))


@pytest.mark.parametrize("seed", range(24))
def test_reductions(seed):
    random = np.random.default_rng(seed)
    x = normal(*shape_for(random)).astype("f2" if seed % 4 == 0 else "f4")
    axes = random.permutation(x.ndim)[: random.integers(1, x.ndim + 1)].tolist()
    if seed % 3 == 0:
        x.flat[random.integers(x.size)] = np.nan
    nodes = "s = ReduceSum(x, a) m = ReduceMean(x, a) h = ReduceMax(x, a) l = ReduceMin(x, a)"
    for found, exact in zip(
        run(nodes, {"x": x}, "s m h l", a=axes), (np.sum, np.mean, np.max, np.min)
    ):
        expected = exact(x.astype(float), tuple(axes), keepdims=True)
        slack = 1e-6 * np.nanmax(exact(np.nan_to_num(abs(x.astype(float))), tuple(axes)))
        np.testing.assert_allclose(found, expected, np.finfo(x.dtype).eps, slack)


@pytest.mark.parametrize("seed", range(24))
def test_positions_of_extremes(seed):
    random = np.random.default_rng(seed)
    x = normal(*shape_for(random))
    x = np.round(2 * x) if seed % 2 else np.sort(x) if seed % 3 else x  # Ties, and rising rows.
    axis = random.integers(x.ndim) if seed % 4 < 2 else x.ndim - 1
    k = min(x.shape[axis], random.choice([1, 2, 5, 50, 1000]))
    nodes = f"""h = ArgMax<axis = {axis}>(x) l = ArgMin<axis = {axis}, select_last_index = 1>(x)
        v, i = TopK<axis = {axis}>(x, k) w, j = TopK<axis = {axis}, largest = 0>(x, k)"""
    high, low, values, best, worst = run(nodes, {"x": x}, "h l v i j", k=[k])
    np.testing.assert_array_equal(high, x.argmax(axis, keepdims=True))
    np.testing.assert_array_equal(
        low, x.shape[axis] - 1 - np.flip(x, axis).argmin(axis, keepdims=True)
    )
    np.testing.assert_array_equal(best, np.argsort(-x, axis, kind="stable").take(range(k), axis))
    np.testing.assert_array_equal(worst, np.argsort(x, axis, kind="stable").take(range(k), axis))
    np.testing.assert_array_equal(values, np.take_along_axis(x, best, axis))


def test_nan_is_the_greatest():
    x = np.float32([1, np.inf, np.nan, -np.inf, np.nan])
    nodes = "h = ArgMax(x) v, i = TopK(x, k) w, j = TopK<largest = 0>(x, k)"
    found = run(nodes, {"x": x}, "h i j", k=[4])
    assert [each.tolist() for each in found] == [[2], [2, 4, 1, 0], [3, 0, 1, 2]]


@pytest.mark.parametrize("seed", range(32))
def test_moves(seed):
    random = np.random.default_rng(seed)
    shape = shape_for(random, 2)
    x = random.integers(0, 127, shape).astype(["u1", "f2", "f4", "i8"][seed % 4])
    perm, axis = random.permutation(x.ndim).tolist(), random.integers(x.ndim)
    steps, pads = random.choice([1, 1, 2, -1], x.ndim), random.integers(0, 2, (2, x.ndim))
    nodes = f"""t = Transpose<perm = {perm}>(x) c = Concat<axis = {axis}>(x, x) p = Pad(x, pads)
        s = Slice(x, starts, ends, , steps) u = Unsqueeze(x, axis) e = Expand(u, wide)
        g = Gather<axis = {axis}>(x, picks) r = CumSum<reverse = 1>(f, along)"""
    wide, picks = [*shape[:axis], 3, *shape[axis:]], random.integers(-shape[axis], shape[axis], 7)
    found = run(
        nodes,
        {"x": x, "f": x.astype("i4")},
        "t c p s e g r",
        **{"pads": pads.ravel(), "axis": [axis], "along": axis, "wide": wide, "picks": picks},
        **{"starts": np.where(steps > 0, 0, -1), "ends": steps * 10**6, "steps": steps},
    )
    expected = (
        x.transpose(perm),
        np.concatenate([x, x], axis),
        np.pad(x, pads.T),
        x[tuple(slice(None, None, step) for step in steps)],
        np.broadcast_to(np.expand_dims(x, axis), wide),
        x.take(picks, axis),
        np.flip(np.flip(x.astype("i4"), axis).cumsum(axis), axis),
    )
    for ours, theirs in zip(found, expected):
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("seed", SEEDS)
def test_indexing(seed):
    random = np.random.default_rng(seed)
    x = normal(*shape_for(random, 2))
    axis = random.integers(x.ndim)
    indices = random.integers(-x.shape[axis], x.shape[axis], [max(n - 1, 1) for n in x.shape])
    rows = random.integers(0, x.shape[1], (len(x), 3, 1))
    mode = ["add", "max", "mul"][seed % 3]
    nodes = f"""g = GatherElements<axis = {axis}>(x, i) n = GatherND<batch_dims = 1>(x, r)
        s = ScatterElements<axis = {axis}, reduction = "{mode}">(x, i, g)"""
    check_nodes(nodes, {"x": x, "i": indices, "r": rows}, "g n s")


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("sizes", [[2, 5, 40, 90], [2, 5, 7, 8], [2, 5, 19, 4], [2, 5, 19, 37]])
def test_resize(mode, sizes):
    check_nodes(f'y = Resize<mode = "{mode}">(x, , , s)', {"x": normal(2, 5, 19, 37)}, s=sizes)


@pytest.mark.parametrize("channels", [3, 20])
def test_resize_between_convolutions(channels):
    nodes = 'c = Conv(x, w) r = Resize<mode = "linear">(c, , s) y = Conv(r, w)'
    feeds = {"x": normal(2, channels, 11, 13)}
    proto = graph(nodes, feeds, w=(channels, channels, 1, 1), s=[1.0, 1.0, 2.0, 3.0])
    assert check(proto, feeds)["Transpose"] == 2
    check(proto, feeds, 5e-3, precision_mode="force_fp16")


@pytest.mark.parametrize("shape", [(), (0, 3), (700,), (5, 1, 40, 7)])
def test_non_zero(shape):
    x = np.asarray(normal(*shape) > -0.3)
    np.testing.assert_array_equal(run("y = NonZero(x)", {"x": x})[0], np.argwhere(x).T)


def test_non_max_suppression():
    feeds = {"boxes": normal(2, 300, 4), "scores": np.round(8 * normal(2, 5, 300))}
    nodes = "y = NonMaxSuppression(boxes, scores, most, overlap, least)"
    check_nodes(nodes, feeds, tolerance=0, most=[22], overlap=[0.3], least=[0.0])


def test_non_zero_of_a_constant():
    found = run("y = NonZero(w) z = Neg(x)", {"x": normal(2)}, "y z", w=np.ones(2000, bool))
    np.testing.assert_array_equal(found[0], [np.arange(2000)])


def test_a_result_may_go_to_the_buffer_of_an_input():
    x = normal(300, 300)
    path = cann_atc.compile(graph("y = Transpose(x)", {"x": x}), "m", precision_mode_v2="origin")
    model, shared = cann_atc.load(path), x.copy()
    (first,) = model.run(x + 1)
    model._execute([(shared.ctypes.data, x.shape)], lambda *_: (shared, shared.ctypes.data))
    np.testing.assert_array_equal(shared, x.T)
    np.testing.assert_array_equal(first, x.T + 1)  # An earlier call's buffer is left alone.


@pytest.mark.parametrize("op", ["ReduceMax", "ReduceMin"])
def test_the_extreme_of_a_row_of_one_sign_or_with_a_nan(op):
    x = np.abs(normal(6, 75)) * np.float32([1, -1, 1, -1, 1, -1])[:, None]
    x[2:4, 40], x[4:, 74] = np.nan, -np.float32(np.nan)
    (found,) = run(f"y = {op}<keepdims = 0>(x, a)", {"x": x}, a=[1])
    np.testing.assert_array_equal(found, x.max(1) if op == "ReduceMax" else x.min(1))
