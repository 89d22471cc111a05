"""The nodes that only a card's atc knows, against references in NumPy and torch."""

import numpy as np
import pytest
import torch

import cann_atc
from cann_atc import _om
from tests.atc._onnx import graph, model, normal, run


def overlap(a, b):
    shared = np.prod(np.maximum(0, np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2])))
    return shared / (np.prod(a[2:] - a[:2]) + np.prod(b[2:] - b[:2]) - shared)


def detections(boxes, scores, least, most_overlap, per_class):
    found = []
    for label, line in enumerate(scores.T):
        kept = []
        for index in np.argsort(-line, kind="stable"):
            box = boxes[index, label % boxes.shape[1]].astype(np.float32)
            if line[index] >= least and all(overlap(box, b) <= most_overlap for _, _, b in kept):
                kept.append((line[index], label, box))
        found += kept[:per_class]
    return sorted(found, key=lambda each: -each[0])


@pytest.mark.parametrize("seed", range(6))
def test_batch_multi_class_nms(seed):
    random, dtype = np.random.default_rng(seed), (np.float16, np.float32)[seed % 2]
    corners = random.integers(0, 20, (2, 30, 3 if seed % 3 else 1, 2))
    boxes = np.concatenate([corners, corners + random.integers(4, 20, corners.shape)], -1)
    boxes, scores = boxes.astype(dtype), (random.integers(0, 16, (2, 30, 3)) / 16).astype(dtype)
    total = 7 + 4 * seed
    node = f"""b, s, c, n = BatchMultiClassNMS<score_threshold = 0.5, iou_threshold = 0.3,
        max_size_per_class = 5, max_total_size = {total}>(boxes, scores)"""
    feeds = {"boxes": boxes, "scores": scores}
    found = cann_atc.load(cann_atc.compile(graph(node, feeds, "b s c n"), "m")).run(feeds)
    for image, (b, s, c, n) in enumerate(zip(*found)):
        wanted = detections(boxes[image], scores[image], 0.5, 0.3, 5)[:total]
        rows = [[score, label, *box] for score, label, box in wanted]
        assert n == len(wanted) and b.dtype == s.dtype == c.dtype == dtype
        assert np.column_stack([s, c, b]).tolist() == rows + [[0] * 6] * (total - n)


def test_nms_needs_its_attributes():
    feeds = {"boxes": normal(1, 2, 1, 4), "scores": normal(1, 2, 3)}
    with pytest.raises(cann_atc.AtcError, match="score_threshold is None"):
        run("y = BatchMultiClassNMS(boxes, scores)", feeds)


def test_random_normal_like():
    x = np.zeros(40_001, np.float32)
    nodes = "y = RandomNormalLike<mean = 3.0, scale = 2.0, seed = 1.0>(x)  z = RandomNormalLike(x)"
    path = cann_atc.compile(graph(nodes, {"x": x}, "y z"), "m")
    first, again = cann_atc.load(path), cann_atc.load(path)
    (y, z), (later, _), (same, other) = first(x), first(x), again(x)
    assert np.array_equal(y, same)
    for a, b in (y, z), (y, later), (z, other), (z[1:], z[:-1]):
        assert abs(np.corrcoef(a, b)[0, 1]) < 0.04
    quantiles = np.quantile((y - 3) / 2, [0.0228, 0.1587, 0.5, 0.8413, 0.9772])
    np.testing.assert_allclose(quantiles, [-2, -1, 0, 1, 2], atol=0.06)


def test_noise_does_not_make_a_harmless_overflow_an_error():
    text = """(float[1,2] x) => (float[1,2] y) {
        t = MatMul(x, w)  n = RandomNormalLike(x)  s = Tanh(t)  y = Add(s, n) }"""
    path = cann_atc.compile(model(text, w=np.eye(2) * 512), "m", enable_fusion=False)
    assert np.isfinite(cann_atc.load(path)(np.float32([[512, 1]]))).all()


def codes_of(x, scale, offset):
    return np.clip(np.rint(x * np.float32(scale) + np.float32(offset)), -128, 127)


def packed(scale):
    return np.float32(scale).view(np.uint32).astype(np.uint64)


def test_ascend_quant():
    x = np.float32([0.125, 0.375, -0.375, 100, -100, 3.3])
    (y,) = run("y = AscendQuant<scale = 2.0, offset = 1.0, sqrt_mode = 1>(x)", {"x": x})
    assert y.dtype == np.int8 and y.tolist() == codes_of(x, 4, 1).tolist()


@pytest.mark.parametrize(
    ("product", "x_shape", "w_shape", "formula"),
    [
        (
            "s = Conv<pads = [1, 1, 1, 1]>(q, w, bias)",
            (1, 3, 5, 5),
            (4, 3, 3, 3),
            lambda q, w: torch.conv2d(q, w, padding=1).movedim(1, -1),
        ),
        ("s = Gemm<transB = 1>(q, w, bias)", (2, 6), (4, 6), lambda q, w: q @ w.T),
        ("p = MatMul(q, w)  s = Add(bias, p)", (2, 3, 6), (6, 4), torch.matmul),
    ],
)
def test_a_quantised_product(product, x_shape, w_shape, formula):
    random, x = np.random.default_rng(0), normal(*x_shape)
    w, bias = random.integers(-127, 128, w_shape, np.int8), np.int32([900, -7000, 0, 12])
    scale = np.float32([1e-3, 2e-3, 5e-4, 1e-2])
    nodes = f"""q = AscendQuant<scale = 40.0, offset = -9.0>(x)  {product}
        y = AscendDequant<relu_flag = 1>(s, scale)"""
    proto = graph(nodes, {"x": x}, opset=11, w=w, bias=bias, scale=packed(scale))
    path = cann_atc.compile(proto, "m", precision_mode_v2="origin")
    sums = formula(torch.tensor(codes_of(x, 40, -9) + 9).double(), torch.tensor(w).double())
    y = cann_atc.load(path)(x)
    y = np.moveaxis(y, 1, -1) if "Conv" in product else y
    np.testing.assert_allclose(y, np.maximum(0, (sums.numpy() + bias) * scale), 1e-5, 1e-5)
    assert any(n["op"].startswith("Quant") for n in _om.read(path).model["graphs"][0]["nodes"])


def test_ascend_dequant_alone():
    feeds, node = {"x": np.int32([[70000, -3]])}, "y = AscendDequant<dtype = 1>(x, scale)"
    (y,) = run(node, feeds, scale=packed([2**-4, 3]))
    assert y.dtype == np.float16 and y.tolist() == [[4376, -9]]
    with pytest.raises(cann_atc.AtcError, match="holds a shift"):
        run(node, feeds, scale=packed([1, 1]) | np.uint64(3 << 32))
