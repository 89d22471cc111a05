"""Small models from ONNX's text form, and ONNX Runtime as the reference."""

from collections import Counter

import numpy as np
import onnx
import onnxruntime

import cann_atc
from cann_atc import _om, backend


def normal(*shape, seed=None):
    random = np.random.default_rng(sum(shape) if seed is None else seed)
    return random.standard_normal(shape).astype(np.float32)


def model(text, opset=18, functions="", **weights):
    """A weight is an array, a float, integers, or as a tuple the shape of a random one."""
    header = f'<ir_version: 10, opset_import: ["": {opset}, "local": 1]> graph'
    proto = onnx.parser.parse_model(f"{header} {text} {functions}")
    for seed, (name, data) in enumerate(weights.items()):
        array = normal(*data, seed=seed) if isinstance(data, tuple) else np.asarray(data)
        array = array.astype(np.float32) if array.dtype == float else array
        proto.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    return proto


def graph(nodes, feeds, outputs="y", opset=21, **weights):
    """A model of these nodes, whose inputs are like the feeds."""
    proto = model(f"() => () {{ {nodes} }}", opset, **weights)
    for name, x in feeds.items():
        dtype = onnx.helper.np_dtype_to_tensor_dtype(x.dtype)
        proto.graph.input.append(onnx.helper.make_tensor_value_info(name, dtype, x.shape))
    proto.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, outputs.split()))
    return proto


def run(nodes, feeds, outputs="y", **weights):
    return backend.run_model(graph(nodes, feeds, outputs, **weights), feeds)


def check_nodes(nodes, feeds, outputs="y", tolerance=1e-5, **weights):
    return check(graph(nodes, feeds, outputs, **weights), feeds, tolerance)


def classifier(batch="N", size="8,8"):
    text = f"""(float[{batch},3,{size}] input) => (float[?,5] y) {{
        [conv] c = Conv<pads = [1, 1, 1, 1]>(input, w)
        n = BatchNormalization(c, scale, bias, mean, variance)
        [relu] r = Relu(n)
        p = GlobalAveragePool(r)
        f = Flatten(p)
        [head] y = Gemm<transB = 1>(f, head, offset)
    }}"""
    norm = {"scale": (16,), "bias": (16,), "mean": (16,), "variance": 1 + normal(16) ** 2}
    return model(text, w=(16, 3, 3, 3), **norm, head=(5, 16), offset=(5,))


def reference(proto, feeds):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    source = proto.SerializeToString() if isinstance(proto, onnx.ModelProto) else proto
    return onnxruntime.InferenceSession(source, options).run(None, feeds)


def assert_close(found, expected, tolerance=1e-5):
    """Within a share of the largest element."""
    assert len(found) == len(expected)
    for ours, theirs in zip(found, expected):
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        theirs = theirs.astype(float)
        atol = tolerance * abs(theirs[np.isfinite(theirs)]).max(initial=0)
        np.testing.assert_allclose(ours.astype(float), theirs, rtol=0, atol=atol)


def graph_of(path):
    return _om.read(path).model["graphs"][0]


def check(proto, feeds=None, tolerance=1e-5, **flags):
    """Compiles at the model's precision, compares with the reference, and counts the operators."""
    if feeds is None:
        dims = {value.name: value.type.tensor_type.shape.dim for value in proto.graph.input}
        feeds = {
            name: normal(*(dim.dim_value or 3 for dim in shape), seed=seed)
            for seed, (name, shape) in enumerate(dims.items(), 100)
        }
    flags.setdefault("input_shape", {name: x.shape for name, x in feeds.items()})
    if "precision_mode" not in flags:
        flags["precision_mode_v2"] = "origin"
    path = cann_atc.compile(proto, "checked", **flags)
    assert_close(cann_atc.load(path).run(feeds), reference(proto, feeds), tolerance)
    return Counter(node["op"] for node in graph_of(path)["nodes"])
