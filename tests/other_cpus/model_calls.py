"""Records runs of small `.om` models: a few networks in each precision, and ONNX's node tests."""

import contextlib
import io
import tempfile
from pathlib import Path

import numpy as np

import cann_atc
from cann_atc._dtypes import TO_ACL
from cann_toolkit import _acl
from tests.atc._onnx import classifier, model, normal
from tests.atc.test_onnx_nodes import as_array, node_tests
from tests.other_cpus.recording import Recording, numbers, sized

_ACL_OPT_DETERMINISTIC = 0
_PRECISIONS = {
    "float32": {"precision_mode_v2": "origin"},
    "float16": {"precision_mode": "force_fp16"},
    "bfloat16": {"precision_mode_v2": "mixed_bfloat16"},
}


def _convolutions():
    text = """(float[2,3,40,40] x) => (float[2,24,20,20] y) {
        a = Conv<pads = [3, 3, 3, 3], strides = [2, 2]>(x, stem) b = Relu(a)
        c = Conv<pads = [1, 1, 1, 1]>(b, square, bias) d = Add(c, b) s = Sigmoid(d) e = Mul(d, s)
        f = Conv<pads = [1, 1, 1, 1], group = 64>(e, depthwise)
        g = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(f) h = Conv(g, pointwise)
        i = AveragePool<kernel_shape = [3, 3], pads = [1, 1, 1, 1]>(h)
        y = Resize<mode = "linear">(i, "", scales) }"""
    shapes = {"stem": (64, 3, 7, 7), "square": (64, 64, 3, 3), "bias": (64,)}
    shapes |= {"depthwise": (64, 1, 3, 3), "pointwise": (24, 64, 1, 1)}
    weights = {name: normal(*shape) / 8 for name, shape in shapes.items()}
    return model(text, scales=[1.0, 1.0, 2.0, 2.0], **weights), [normal(2, 3, 40, 40)]


def _transformer():
    heads = " ".join(
        f"{n}0 = MatMul(n, w{n}) {n}1 = Reshape({n}0, split) {n} = Transpose<perm = {order}>({n}1)"
        for n, order in {"q": [0, 2, 1, 3], "k": [0, 2, 3, 1], "v": [0, 2, 1, 3]}.items()
    )
    text = f"""(float[2,37,96] x) => (float[2,37,96] y) {{
        n = LayerNormalization(x, gain, bias) {heads}
        s = MatMul(q, k) t = Mul(s, scale) p = Softmax(t) a = MatMul(p, v)
        b = Transpose<perm = [0, 2, 1, 3]>(a) c = Reshape(b, merged) r = Add(c, x)
        u = MatMul(r, up) g = Gelu(u) d = MatMul(g, down) y = Tanh(d) }}"""
    weights = {f"w{n}": normal(96, 96, seed=ord(n)) / 8 for n in "qkv"}
    weights |= {"up": normal(96, 300) / 8, "down": normal(300, 96) / 16}
    shapes = {"split": [2, 37, 4, 24], "merged": [2, 37, 96]}
    proto = model(text, 20, gain=(96,), bias=(96,), scale=0.2, **shapes, **weights)
    return proto, [normal(2, 37, 96)]


def _quantized():
    text = """(float[19,130] x) => (float[19,70] y) { q, scale, zero = DynamicQuantizeLinear(x)
        p = MatMulInteger(q, w, zero) f = Cast<to = 1>(p) s = Mul(scale, step) y = Mul(f, s) }"""
    return model(text, w=(normal(130, 70) * 30).astype(np.int8), step=0.01), [normal(19, 130)]


def _classifier():
    return classifier(2), [normal(2, 3, 8, 8)]


def _record(proto, inputs, flags):
    shapes = {value.name: array.shape for value, array in zip(proto.graph.input, inputs)}
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        path = cann_atc.compile(proto, Path(folder, "model"), input_shape=shapes, **flags)
        with cann_atc.load(path) as loaded:
            outputs = loaded.run(inputs)
        arguments = sized(Path(path).read_bytes()) + numbers(len(inputs))
    before = [array.tobytes() for array in (*inputs, *map(np.zeros_like, outputs))]
    after = [array.tobytes() for array in (*inputs, *outputs)]
    dtypes = [TO_ACL[array.dtype] for array in (*inputs, *outputs)]
    return Recording("aclmdlExecute", before, arguments, after, dtypes)


def recordings(wanted):
    """Pairs of a name and a recording."""
    acl = _acl.library()
    assert acl.aclrtSetDevice(0) == acl.aclrtCtxSetSysParamOpt(_ACL_OPT_DETERMINISTIC, 1) == 0
    for make in _classifier, _convolutions, _transformer, _quantized:
        for precision, flags in _PRECISIONS.items():
            if wanted(name := f"model{make.__name__} in {precision}"):
                yield name, _record(*make(), flags)
    for case in node_tests():
        if wanted(case.name) and len(case.model.graph.node) == 1:
            given = case.data_sets[0][0]
            if any(isinstance(value, (list, dict)) or value is None for value in given):
                continue
            with contextlib.suppress(cann_atc.AtcError):  # test_onnx_nodes.py judges refusals.
                yield (
                    case.name,
                    _record(case.model, list(map(as_array, given)), _PRECISIONS["float32"]),
                )
