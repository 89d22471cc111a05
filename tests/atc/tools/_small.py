"""What the tests of the tools share."""

import onnx

from tests.atc._onnx import assert_close, model, normal, reference


def saved(proto, path="m.onnx", external=False):
    copy = onnx.ModelProto.FromString(proto.SerializeToString())
    onnx.save(copy, path, save_as_external_data=external, location="weights.bin", size_threshold=0)
    return path


def two_layers(opset=18):
    """With weights that are large enough to stay on disk."""
    text = """(float[N,96] x) => (float[N,8] y) {
        [first] hidden = MatMul(x, w1)
        [bias] biased = Add(hidden, b1)
        [relu] active = Relu(biased)
        [copy] same = Identity(active)
        [second] y = MatMul(same, w2)
    }"""
    return model(text, opset, w1=(96, 200), b1=(200,), w2=(200, 8))


def branching(opset=18):
    """Its branches read an outer tensor."""
    text = """(float[2,4] x, bool flag) => (float[2,4] y) {
        [outer] r = Relu(x)
        [choose] y = If(flag) <
            then_branch = yes () => (float[2,4] a) { [inner] a = Softmax<axis = 0>(r) },
            else_branch = no () => (float[2,4] b) { b = Neg(r) }>
    }"""
    return model(text, opset)


def chain(count, opset=13):
    ops = ("Relu", "Identity", "Softmax", "Add")
    nodes = [
        onnx.helper.make_node(op, [f"t{i}", *["t0"] * (op == "Add")], [f"t{i + 1}"], f"n{i}")
        for i, op in zip(range(count), ops * count)
    ]
    proto = model(f"(float[1,4] t0) => (float[1,4] t{count}) {{}}", opset)
    proto.graph.node.extend(nodes)
    return proto


def assert_same_results(path, proto, feeds=None):
    onnx.checker.check_model(path, full_check=True)
    if feeds is None:
        dims = {value.name: value.type.tensor_type.shape.dim for value in proto.graph.input}
        feeds = {name: normal(*(d.dim_value or 3 for d in each)) for name, each in dims.items()}
    assert_close(reference(path, feeds), reference(proto, feeds))


def operators(path):
    return [node.op_type for node in onnx.load(path, load_external_data=False).graph.node]
