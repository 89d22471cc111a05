"""Small models that are easy to import wrongly, each with its inputs and the flags it needs."""

from typing import NamedTuple

import ml_dtypes
import numpy as np
import onnx

from tests.atc._onnx import model, normal

HOSTILE = 'a"b\\c\n{-# é😀 %0 @x::y //'


class Case(NamedTuple):
    model: onnx.ModelProto
    feeds: dict
    options: dict = {}  # noqa: RUF012


def renamed(proto, names):
    """The text form of ONNX cannot hold every name."""
    graph = proto.graph
    for named in (*graph.input, *graph.output, *graph.initializer):
        named.name = names.get(named.name, named.name)
    for node in graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]
        node.output[:] = [names.get(name, name) for name in node.output]
    return proto


def unary(body, opset=18, result="float[?,?]", functions="", options=None, **weights):
    text = f"(float[N,12] x) => ({result} y) {{ {body} }}"
    return Case(model(text, opset, functions, **weights), {"x": normal(3, 12)}, options or {})


def names_that_collide():
    body = "p = MatMul(x, a) q = MatMul(p, b) r = MatMul(q, c) y = MatMul(r, d)"
    case = unary(body, **dict.fromkeys("abcd", (12, 12)))
    renamed(case.model, {"a": "w:0", "b": "w_0", "c": "w/0", "d": "w_0_1"})
    return case


def hostile_names():
    case = unary("p = MatMul(x, a) y = Add(p, graph)", a=(12, 12), graph=(1, 12))
    renamed(case.model, {"a": HOSTILE, "p": "none", "y": "%none"})
    case.model.producer_name = HOSTILE
    return case


def unsorted_nodes():
    return unary("y = Relu(p) p = MatMul(x, w)", w=(12, 12))


def omitted_operands():
    body = 'c = Clip(x, "", top) d, "" = Dropout(c) y, z = Split<axis = 1>(d, "")'
    return unary(body, 13, options={"opset_version": 17}, top=0.5)


def every_kind_of_constant():
    return unary("""
        shape = Constant<value_ints = [-1, 3]>()
        index = Constant<value_int = 1>()
        half = Constant<value_float = 0.5>()
        row = Constant<value_floats = [0.1, 1e-40, 3e38]>()
        typed = Constant<value = float[3] {1, 2, 3}>()
        r = Reshape(x, shape) a = Mul(r, half) b = Min(a, row) c = Add(b, typed)
        g = Gather(typed, index) y = Add(c, g)""")


def outputs_that_are_not_computed():
    text = "(float[2] x, float[12,12] w) => (float[2] x, float[12,12] w, float[2] y, float[2] y)"
    return Case(model(text + "{ y = Neg(x) }", w=(12, 12)), {"x": normal(2)})


def branches_with_weights_of_one_name(condition=True):
    def branch(name, op, seed):
        values = ", ".join(map(str, normal(12, 12, seed=seed).ravel()))
        return f"{name} () => (float[N,12] r) <float[12,12] w = {{{values}}}> {{ {op} }}"

    text = f"""(float[N,12] x, bool c) => (float[N,12] y) {{
        y = If<then_branch = {branch("t", "r = MatMul(x, w)", 1)},
               else_branch = {branch("e", "m = MatMul(x, w) r = Neg(m)", 2)}>(c) }}"""
    return Case(model(text), {"x": normal(3, 12), "c": np.array(condition)})


def the_other_branch():
    return branches_with_weights_of_one_name(False)


def loops_in_a_row():
    loop = """Loop<body = b (int64 i, bool go, float[N,12] v) => (bool on, float[N,12] u) {
        on = Identity(go) m = MatMul(v, w) u = Tanh(m) }>"""
    body = f"a = {loop}(n, yes, x) t = Relu(a) y = {loop}(n, yes, t)"
    return unary(body, w=(12, 12), n=3, yes=True)


def loop_that_grows_and_has_no_condition():
    text = """(float[3,4] x) => (float[?,4] y) {
        y = Loop<body = b (int64 i, bool go, float[?,4] v) => (bool on, float[?,4] u) {
            on = Identity(go) u = Concat<axis = 0>(v, x) }>(n, "", x) }"""
    return Case(model(text, n=2), {"x": normal(3, 4)})


def nested_functions():
    header = '<domain: "local", opset_import: ["": 18, "local": 1]>'
    functions = f"""
        {header} leak<slope = 0.25>(a) => (b) {{ b = LeakyRelu<alpha: float = @slope>(a) }}
        {header} twice<slope>(a) => (c) {{
            b = local.leak<slope: float = @slope>(a) c = local.leak(b) }}"""
    return unary("y = local.twice<slope = 0.5>(x)", functions=functions)


def sequences():
    text = """(float[3,4] x) => (float[3,4] y) {
        n = Neg(x) s = SequenceConstruct(x, n) y = SequenceAt(s, one) }"""
    return Case(model(text, one=1), {"x": normal(3, 4)})


def shapes_from_data():
    body = """s = Shape<end = 1>(x) t = Concat<axis = 0>(s, rest) r = Reshape(x, t)
        y = Transpose<perm = [0, 2, 1]>(r)"""
    return unary(body, result="float[?,?,?]", rest=[3, 4])


def several_results():
    text = "(float[3,12] x) => (float[3,2] v, int64[3,2] i) { v, i = TopK(x, k) }"
    return Case(model(text, k=[2]), {"x": normal(3, 12)})


def weights_of_many_types():
    kinds = ["bool", "int8", "uint8", "int16", "int32", "int64", "float16"]
    numbers = np.random.default_rng(0).integers(-3, 4, (10, 12))
    casts = " ".join(f"c{kind} = Cast<to = 1>(w{kind})" for kind in kinds)
    operands = ", ".join(f"c{kind}" for kind in kinds)
    text = f"(float[10,12] x) => (float[70,12] y, float[10,12] z) {{ {casts}"
    text += f" y = Concat<axis = 0>({operands}) z = Where(wbool, x, cint8) }}"
    weights = {f"w{kind}": numbers.astype(kind) for kind in kinds}
    return Case(model(text, **weights), {"x": normal(10, 12)})


def narrow_weights():
    numbers = np.random.default_rng(0).integers(-4, 4, (32, 32))  # IREE fails on few int4s.
    text = """(float[32,32] x) => (float[32,32] y) { a = Cast<to = 1>(bfloat16s)
        b = Cast<to = 1>(float8s) c = Cast<to = 1>(int4s) y = Sum(x, a, b, c) }"""
    weights = {
        "bfloat16s": numbers.astype(ml_dtypes.bfloat16),
        "float8s": numbers.astype(ml_dtypes.float8_e4m3fn),
        "int4s": numbers.astype(ml_dtypes.int4),
    }
    return Case(model(text, 21, **weights), {"x": normal(32, 32)})


def double_weights():
    case = unary("c = Cast<to = 1>(w) y = MatMul(x, c)")
    case.model.graph.initializer.append(
        onnx.numpy_helper.from_array(normal(12, 12).astype(float), "w")
    )
    return case


def softmax_of_opset_11():
    text = "(float[2,3,4] x) => (float[2,3,4] y) { y = Softmax<axis = 1>(x) }"
    return Case(model(text, 11), {"x": normal(2, 3, 4)}, {"opset_version": 17})


def resize_of_opset_10():
    text = "(float[1,1,3,4] x) => (float[1,1,6,8] y) { y = Resize(x, s) }"
    proto = model(text, 10, s=[1.0, 1.0, 2.0, 2.0])
    return Case(proto, {"x": normal(1, 1, 3, 4)}, {"opset_version": 17})


def operators_that_onnx_defines_as_functions():
    body = "n = RMSNormalization(x, w) m = MeanVarianceNormalization<axes = [1]>(n) y = Swish(m)"
    return unary(body, 24, w=(12,))


def attention():
    text = """(float[1,2,5,8] x) => (float[1,2,5,8] y) {
        k = Neg(x) y = Attention<is_causal = 1>(x, k, x) }"""
    return Case(model(text, 23), {"x": normal(1, 2, 5, 8)})


CASES = [
    names_that_collide,
    hostile_names,
    unsorted_nodes,
    omitted_operands,
    every_kind_of_constant,
    outputs_that_are_not_computed,
    branches_with_weights_of_one_name,
    the_other_branch,
    loops_in_a_row,
    loop_that_grows_and_has_no_condition,
    nested_functions,
    sequences,
    shapes_from_data,
    several_results,
    weights_of_many_types,
    narrow_weights,
    double_weights,
    softmax_of_opset_11,
    resize_of_opset_10,
    operators_that_onnx_defines_as_functions,
    attention,
]
