"""Seeded convolutions of every kind of window, and the rewrites round them."""

import numpy as np
import pytest

from tests.atc._onnx import check, check_nodes, graph, normal, run


def random_window(random, rank):
    """The attributes as text, the kernel, and sizes of an image that it fits."""
    is_common = random.random() < 0.6
    kernel = random.choice([3, 5] if is_common else [1, 2, 3, 7], rank)
    strides = random.integers(1, 3 if is_common else 4, rank)
    dilations = random.integers(1, 2 if is_common else 4, rank)
    pads = random.integers(0, 5, 2 * rank)
    reach = (kernel - 1) * dilations + 1
    least = np.maximum(reach - pads[:rank] - pads[rank:], 1)
    sizes = least + random.integers(0, [4] * (rank - 1) + [45])
    text = f"strides = {strides.tolist()}, dilations = {dilations.tolist()}, pads = {pads.tolist()}"
    return text, kernel.tolist(), sizes.tolist()


def random_convolution(seed):
    random = np.random.default_rng(seed)
    window, kernel, sizes = random_window(random, seed % 3 + 1)
    if seed % 2:
        groups, channels, filters = int(random.choice([2, 7, 16, 41, 300])), 1, 1
    else:
        groups, filters = int(random.integers(1, 3)), int(random.choice([1, 24, 70]))
        channels = int(random.choice([1, 3, 20, 75]))
    attributes = f"<{window}, group = {groups}>"
    return attributes, (2, groups * channels, *sizes), (groups * filters, channels, *kernel)


@pytest.mark.parametrize("seed", range(60))
def test_floats(seed):
    attributes, image, filters = random_convolution(seed)
    activation = ["Relu", "HardSwish", "LeakyRelu", "Gelu", "Tanh"][seed % 5]
    feeds = {"x": normal(*image)}
    nodes = f"c = Conv{attributes}(x, w, b)  y = {activation}(c)"
    weights = {"w": normal(*filters) / float(np.prod(filters[1:])) ** 0.5, "b": filters[:1]}
    proto = graph(nodes, feeds, **weights)
    assert "Elementwise" not in check(proto, feeds)
    check(proto, feeds, 5e-3, precision_mode="force_fp16")


@pytest.mark.parametrize("seed", range(36))
def test_bytes_are_exact(seed):
    attributes, image, filters = random_convolution(seed)
    random = np.random.default_rng(seed)
    dtype = np.int8 if seed % 4 > 1 else np.uint8
    x, w = (random.integers(0, 256, shape).astype(dtype) for shape in (image, filters))
    points = {"p": dtype(100), "q": dtype(7)}
    check_nodes(f"y = ConvInteger{attributes}(x, w, p, q)", {"x": x}, tolerance=0, w=w, **points)


@pytest.mark.parametrize("most", [64, 65])
@pytest.mark.parametrize("dtype", [np.uint8, np.int8])
def test_weights_of_reduced_range_do_not_saturate(dtype, most):
    x = np.full((2, 9, 6, 7), np.iinfo(dtype).max, dtype)
    x[1] = np.random.default_rng(0).integers(0, 256, x.shape[1:]).astype(dtype)
    w = np.broadcast_to(np.int8([most, -most, 3]).reshape(3, 1, 1, 1), (3, 9, 1, 1))
    (found,) = run("y = ConvInteger(x, w, p)", {"x": x}, w=w.copy(), p=dtype(5))
    expected = np.einsum("nchw,fc->nfhw", x.astype(int) - 5, w[..., 0, 0].astype(int))
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("filters", [16, 24, 41])
def test_winograd_with_filters_that_fill_no_vector(filters):
    feeds = {"x": normal(2, 32, 13, 18)}
    check_nodes("y = Conv<pads = [1, 1, 1, 1]>(x, w)", feeds, w=(filters, 32, 3, 3))


JOINED = """a = Conv(x, w1)  b = Conv(x, w2)  joined = Concat<axis = 1>(a, b, a)
    c = Conv<strides = [STRIDE, STRIDE]>(joined, w3, bias)  y = Relu(c)"""


@pytest.mark.parametrize(
    ("channels", "stride", "outputs", "concats"),
    [(32, 1, "y", 0), (550, 2, "y", 0), (33, 1, "y", 1), (8, 1, "y", 1), (32, 1, "y joined", 1)],
)
def test_a_pointwise_convolution_reads_the_parts_of_a_concat(channels, stride, outputs, concats):
    feeds = {"x": normal(2, 4, 9, 11)}
    weights = {"w1": (40, 4, 1, 1), "w2": (channels, 4, 1, 1), "w3": (70, 80 + channels, 1, 1)}
    proto = graph(JOINED.replace("STRIDE", str(stride)), feeds, outputs, bias=(70,), **weights)
    assert check(proto, feeds)["Concat"] == concats
    assert check(proto, feeds, 5e-3, precision_mode="force_fp16")["Concat"] == concats
    assert check(proto, feeds, optimization_switch="ConcatConvFusionPass:off")["Concat"] == 1


def test_tokens_become_pixels_with_no_move():
    nodes = """t = Transpose<perm = [0, 2, 1]>(x)  image = Reshape(t, square)
        same = Resize<mode = "linear">(image, , , square)  c = Conv(same, w)
        flat = Reshape(c, line)  y = Transpose<perm = [0, 2, 1]>(flat)"""
    shapes = {"square": [2, 8, 5, 6], "line": [2, 4, 30]}
    operators = check_nodes(nodes, {"x": normal(2, 30, 8)}, w=(4, 8, 1, 1), **shapes)
    assert operators["Transpose"] == operators["Resize"] == 0


@pytest.mark.parametrize("seed", range(40))
def test_any_reshape_after_any_transpose(seed):
    random = np.random.default_rng(seed)
    shape = random.choice([1, 2, 4, 6], 4).tolist()
    perm = random.permutation(4).tolist()
    halves = [(2, shape[axis] // 2) if shape[axis] > 1 else (1,) for axis in perm]
    sizes = []
    for factor in (factor for pair in halves for factor in pair):
        sizes.append(factor * sizes.pop() if sizes and random.random() < 0.5 else factor)
    nodes = f"t = Transpose<perm = {perm}>(x)  y = Reshape(t, sizes)"
    check_nodes(nodes, {"x": normal(*shape)}, tolerance=0, sizes=sizes)


@pytest.mark.parametrize("channels", [1, 3, 48, 144, 600])
def test_squeeze_and_excite(channels):
    nodes = """c = Conv(x, w)  p = GlobalAveragePool(c)  gate = Sigmoid(p)  y = Mul(c, gate)"""
    check_nodes(nodes, {"x": normal(3, 3, 13, 17)}, w=(channels, 3, 1, 1))


def test_views_of_an_input_and_an_output_leave_the_input_alone():
    feeds = {"x": normal(4, 50, 30)}
    before = feeds["x"].copy()
    nodes = "v = Reshape(x, s)  r = Relu(v)  n = Softmax(r)  y = Reshape(n, t)  z = Flatten(n)"
    check_nodes(nodes, feeds, "y z", s=[2, 100, 30], t=[6000])
    np.testing.assert_array_equal(feeds["x"], before)


def test_a_picture_shrinks_in_one_pass():
    nodes = 'y = Resize<mode = "linear">(x, , , sizes)'
    check_nodes(nodes, {"x": normal(2, 3, 40, 128)}, sizes=[2, 3, 10, 16])


@pytest.mark.parametrize("shape", [(2, 128, 192), (2, 64, 70), (1, 3, 500)])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_channels_move_last(dtype, shape):
    x = np.random.default_rng(0).integers(0, 256, shape).astype(dtype)
    (found,) = run("y = Transpose<perm = [0, 2, 1]>(x)", {"x": x})
    np.testing.assert_array_equal(found, x.transpose(0, 2, 1))


@pytest.mark.parametrize("seed", range(16))
def test_a_depthwise_convolution_makes_a_large_image_in_bands(seed):
    random = np.random.default_rng(seed)
    window, kernel, _ = random_window(random, 2)
    first = int(random.choice([1, 3]))
    channels = int(random.choice([40, 96, 300]))
    nodes = f"""t = Tanh(x)  a = Conv(t, w, b)  r = Relu(a)
        d = Conv<{window}, group = {channels}>(r, v, b)  y = Conv(d, u)"""
    filters = {"w": (channels, 8, first, first), "v": (channels, 1, *kernel)}
    feeds = {"x": normal(seed % 3 + 1, 8, 85, 45)}
    outputs = "y r" if seed == 0 else "y"  # Another reader needs the whole image.
    check_nodes(nodes, feeds, outputs, b=(channels,), u=(4, channels, 1, 1), **filters)
