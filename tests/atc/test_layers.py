"""Recurrent, sampling, signal and sequence operators, in the forms that ONNX's own tests lack."""

import numpy as np
import pytest

import cann_atc
from tests.atc._onnx import assert_close, check, check_nodes, graph, graph_of, normal, run

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}


@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize(("steps", "batch", "hidden"), [(5, 3, 7), (37, 13, 70), (4, 1, 400)])
@pytest.mark.parametrize(
    "cell",
    ["RNN", "GRU", "GRU linear_before_reset = 1", "LSTM", "LSTM input_forget = 1, clip = 0.7"],
)
def test_recurrent(cell, steps, batch, hidden, direction):
    op, _, options = cell.partition(" ")
    ways, width = 1 + (direction == "bidirectional"), GATES[op] * hidden
    lengths = np.random.default_rng(steps).integers(1, steps + 1, batch, np.int32)
    feeds = {"x": normal(steps, batch, 9), "n": lengths, "h": normal(ways, batch, hidden) / 2}
    weights = {"w": (ways, width, 9), "b": (ways, 2 * width)}
    weights["r"] = normal(ways, width, hidden) / np.float32(2 * hidden**0.5)
    outputs, inputs = "y last", "x, w, r, b, n, h"
    if op == "LSTM":
        outputs, inputs, weights["p"] = "y last c", inputs + ", h, p", normal(ways, 3 * hidden) / 4
    settings = f'hidden_size = {hidden}, direction = "{direction}"{", " * bool(options)}{options}'
    nodes = f"{outputs.replace(' ', ', ')} = {op}<{settings}>({inputs})"
    assert check_nodes(nodes, feeds, outputs, 1e-4, **weights) == {"Recurrent": 1}


def test_recurrent_activations_and_lengths():
    nodes = """y, last = GRU<hidden_size = 5, activations = ["HardSigmoid", "ScaledTanh"],
        activation_alpha = [0.3, 0.8], activation_beta = [0.4, 1.5]>(x, w, r, , n)"""
    feeds, weights = (
        {"x": normal(4, 3, 2), "n": np.int32([4, 0, 2])},
        {"w": (1, 15, 2), "r": (1, 15, 5)},
    )
    check_nodes(nodes, feeds, "y last", **weights)
    with pytest.raises(cann_atc.ModelError, match="the sequence length 5 is not from 0 to 4"):
        run(nodes, {**feeds, "n": np.int32([4, 5, 2])}, **weights)


@pytest.mark.parametrize("aligned", [0, 1])
@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
@pytest.mark.parametrize(
    ("mode", "rank"), [("linear", 2), ("nearest", 2), ("cubic", 2), ("linear", 3)]
)
def test_grid_sample(mode, rank, padding, aligned):
    torch = pytest.importorskip("torch")
    feeds = {
        "x": normal(2, 83 if aligned else 3, *[5, 7, 4][:rank]),
        "g": 1.5 * normal(2, *[9, 11, 2][:rank], rank),
    }
    settings = f'mode = "{mode}", padding_mode = "{padding}", align_corners = {aligned}'
    name = mode if mode == "nearest" else f"bi{mode}"
    expected = torch.nn.functional.grid_sample(
        *map(torch.from_numpy, feeds.values()), name, padding, bool(aligned)
    )
    assert_close(run(f"y = GridSample<{settings}>(x, g)", feeds), [expected.numpy()])


def test_a_wild_grid_reads_nothing_outside_the_image():
    grid = np.float32([np.nan, np.inf, -np.inf, 3e38]).reshape(1, 1, 2, 2)
    for padding, value in ("zeros", 0), ("border", 1), ("reflection", 1):
        feeds = {"x": np.ones((1, 1, 3, 3), "f4"), "g": grid}
        assert (run(f'y = GridSample<padding_mode = "{padding}">(x, g)', feeds)[0] == value).all()


@pytest.mark.parametrize("origin", ["half_pixel", "output_half_pixel"])
@pytest.mark.parametrize(("mode", "ratio"), [("avg", 0), ("avg", 2), ("max", 1), ("max", 3)])
def test_roi_align(mode, ratio, origin):
    corners = 9 * normal(30, 2) + 12
    boxes = np.concatenate([corners, corners + 0.1 + 15 * abs(normal(30, 2, seed=1))], 1)
    feeds = {"x": normal(2, 70, 15, 18), "r": boxes, "i": np.arange(30) % 2}
    nodes = f"""y = RoiAlign<mode = "{mode}", sampling_ratio = {ratio}, spatial_scale = 0.5,
        output_height = 3, output_width = 4,
        coordinate_transformation_mode = "{origin}">(x, r, i)"""
    check_nodes(nodes, feeds)
    with pytest.raises(cann_atc.ModelError, match="the batch index 2 is out of bounds"):
        run(nodes, {**feeds, "i": feeds["i"] + 1})


@pytest.mark.parametrize("order", [0, 1])
@pytest.mark.parametrize("sizes", [(9,), (9, 8), (5, 6, 7)])
def test_max_pool_indices(sizes, order):
    rank = len(sizes)
    window = f"kernel_shape = {[3] * rank}, strides = {[2] * rank}, pads = {[1] * 2 * rank}"
    nodes = f"y, i = MaxPool<{window}, storage_order = {order}>(x)"
    check_nodes(nodes, {"x": np.round(2 * normal(2, 19, *sizes))}, "y i", 0)


@pytest.mark.parametrize("seed", range(30))
def test_conv_transpose(seed):
    random = np.random.default_rng(seed)
    rank, groups, per_group = random.integers(1, 4, 3)
    kernel, strides = random.integers(1, 5, (2, rank))
    settings = f"group = {groups}, strides = {strides.tolist()}"
    if seed % 5 == 0:
        settings += f", dilations = {random.integers(1, 3, rank).tolist()}"
    if seed % 4 == 0 and (kernel >= strides).all():
        settings += f', auto_pad = "SAME_{"UPPER" if seed % 8 else "LOWER"}"'
    else:
        settings += f", pads = {random.integers(0, 3, 2 * rank).tolist()}"
        settings += f", output_padding = {random.integers(0, strides).tolist()}"
    feeds = {"x": normal(2, 2 * groups, *random.integers(5, 8, rank))}
    weights = {"w": (2 * groups, per_group, *kernel), "b": (groups * per_group,)}
    check_nodes(f"y = ConvTranspose<{settings}>(x, w, b)", feeds, **weights)


def test_col2im():
    nodes = "y = Col2Im<strides = [2, 1], pads = [1, 0, 1, 2], dilations = [1, 2]>(x, image, block)"
    check_nodes(nodes, {"x": normal(2, 18, 32)}, image=[7, 8], block=[3, 2])


@pytest.mark.parametrize(
    "equation",
    "bqhd,bkhd->bhqk ...ij,...jk ij,jk,kl->li iij,j iji->j ab,cd->cadb bij,bij->b Ba,aA ij,ij "  # noqa: SIM905
    "i...,i...->... ijk-> bnk,nk->bn abc,cde->abde".split(),
)
def test_einsum(equation):
    terms = equation.partition("->")[0].replace("...", "yz").split(",")
    feeds = {
        f"x{i}": normal(*(2 + ord(c) % 5 for c in term), seed=i) for i, term in enumerate(terms)
    }
    proto = graph(f'y = Einsum<equation = "{equation}">({", ".join(feeds)})', feeds)
    expected = [np.einsum(equation, *(x.astype(float) for x in feeds.values())).astype("f4")]
    for shapes in (
        {k: x.shape for k, x in feeds.items()},
        {k: [-1] * x.ndim for k, x in feeds.items()},
    ):
        path = cann_atc.compile(proto, "einsum", input_shape=shapes, precision_mode_v2="origin")
        assert_close(cann_atc.load(path).run(feeds), expected)


def test_einsum_broadcasts_a_size_of_one():
    feeds = {"a": normal(1, 3, 1), "b": normal(2, 4, 5)}
    found = run('y = Einsum<equation = "bij,bjk->bik">(a, b)', feeds)
    assert_close(found, [np.einsum("bij,bjk->bik", *feeds.values())])


@pytest.mark.parametrize("length", [1, 2, 8, 15, 97, 400, 512])
def test_dft(length):
    x = normal(3, 100, 7, 2)
    z = x.astype(float) @ [1, 1j]
    nodes = """f = DFT(x, n, a) i = DFT<inverse = 1>(x, n, a) h = DFT<onesided = 1>(real, n, a)
        r = DFT<inverse = 1, onesided = 1>(x, n, a)"""
    found = run(nodes, {"x": x, "real": x[..., :1].copy()}, "f i h r", n=length, a=1)
    spectra = np.fft.fft(z, length, 1), np.fft.ifft(z, length, 1), np.fft.rfft(z.real, length, 1)
    expected = [np.stack([y.real, y.imag], -1) for y in spectra] + [
        np.fft.irfft(z, length, 1)[..., None]
    ]
    assert_close(found, [y.astype("f4") for y in expected], 2e-7)


def test_sequences_of_known_length_disappear():
    nodes = """s = SplitToSequence<axis = 1>(x, two) e = SequenceErase(s, one)
        first = SequenceAt(e, zero)
        t = SequenceInsert(e, first, minus) n = SequenceLength(t)
        m = SequenceMap<body = g (float[?,?] a) => (float[?,?] b) { b = Neg(a) }>(t)
        y = ConcatFromSequence<axis = 1>(m)"""
    counts = check_nodes(nodes, {"x": normal(3, 7)}, "y n", two=2, one=1, zero=0, minus=-1)
    assert set(counts) == {"Split", "Elementwise", "Concat"}


@pytest.mark.parametrize("known", [True, False])
@pytest.mark.parametrize("new_axis", [0, 1])
def test_a_loop_that_appends(known, new_axis):
    nodes = f"""rows = SplitToSequence<keepdims = 0>(x) s = SequenceConstruct(h)
        t, last = Loop<body = g (int64 i, bool c, seq(float[2,4]) old, float[2,4] a)
            => (bool d, seq(float[2,4]) new, float[2,4] b) {{
            d = Identity(c) row = SequenceAt(rows, i) b = Add(a, row) new = SequenceInsert(old, b)
        }}>(n, yes, s, h)
        y = ConcatFromSequence<axis = 1, new_axis = {new_axis}>(t)"""
    feeds, count = {"x": normal(5, 2, 4), "h": normal(2, 4)}, {"n": np.array(4)}
    proto = graph(
        nodes,
        feeds if known else {**feeds, **count},
        "y last",
        yes=True,
        **(count if known else {}),
    )
    assert ("Loop" in check(proto, feeds if known else {**feeds, **count})) != known


@pytest.mark.parametrize("causal", [0, 1])
def test_attention_is_fused_and_a_hidden_row_is_zero(causal):
    q, k, v = normal(2, 4, 70, 16), normal(2, 2, 70, 16), normal(2, 2, 70, 24)
    seen = normal(2, 1, 70, 70) > 0
    seen[:, :, 5] = False
    feeds = {"q": q, "k": k, "v": v, "m": seen}
    proto = graph(f"y = Attention<is_causal = {causal}>(q, k, v, m)", feeds, opset=23)
    path = cann_atc.compile(proto, "attention", precision_mode_v2="origin")
    assert "MultiHeadAttention" in {node["op"] for node in graph_of(path)["nodes"]}
    weights = np.exp(q @ k.repeat(2, 1).swapaxes(2, 3) / 4) * (np.tril(seen) if causal else seen)
    expected = weights / weights.sum(3, keepdims=True).clip(1e-30) @ v.repeat(2, 1)
    assert_close(cann_atc.load(path).run(feeds), [expected])
    assert_close(cann_atc.load(cann_atc.compile(proto, "half")).run(feeds), [expected], 5e-3)
