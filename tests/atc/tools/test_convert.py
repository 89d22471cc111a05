import os

import numpy as np
import onnx
import pytest

import cann_atc
from cann_atc._tools import adapters
from tests.atc._onnx import classifier, model, normal
from tests.atc.tools._small import assert_same_results, branching, operators


def unary(body, opset, y="float[?,?,?,?]", **weights):
    return model(f"(float[N,3,4,6] x) => ({y} y) {{ {body} }}", opset, **weights)


CASES = {
    "a classifier": (classifier(), [7, 9, 11, 21]),
    "old Softmax": (unary("y = Softmax<axis = 1>(x)", 11), [9, 13, 21]),
    "new Softmax": (unary("y = Softmax<axis = 1>(x)", 13), [9, 11]),
    "old Resize": (unary("y = Resize(x, s)", 10, s=[1, 1, 1.5, 2.5]), [11, 19]),
    "old Resize that shrinks": (unary("y = Resize(x, s)", 10, s=[1, 1, 0.7, 0.6]), [13]),
    "old linear Resize": (unary('y = Resize<mode = "linear">(x, s)', 10, s=[1, 1, 2.0, 2]), [13]),
    "Upsample": (unary('y = Upsample<mode = "linear">(x, s)', 9, s=[1, 1, 2.0, 2]), [10, 17]),
    "Resize by sizes": (unary('y = Resize(x, "", "", s)', 19, s=[3, 3, 5, 7]), [11]),
    "axes as inputs": (unary("a = ReduceMean(x, at)  y = Sub(x, a)", 18, at=[-1]), [9, 13]),
    "axes as attributes": (unary("a = ReduceSum<axes = [1]>(x)  y = Sub(x, a)", 11), [13, 18]),
    "uneven Split": (unary("a, y = Split<axis = 1, num_outputs = 2>(x)", 18), [11, 17]),
    "even Split": (unary("a, y = Split<axis = 2>(x)", 11), [18]),
    "Shape's slice": (unary("y = Shape<start = -2>(x)", 18, y="int64[2]"), [9, 14]),
    "computed Reshape": (unary("s = Shape(x)  y = Reshape<allowzero = 1>(x, s)", 18), [13]),
    "Gelu": (unary('y = Gelu<approximate = "tanh">(x)', 20), [11, 18]),
    "LayerNorm": (unary("y = LayerNormalization(x, g, b)", 17, g=(6,), b=(6,)), [11, 16]),
    "RMSNorm": (unary("y = RMSNormalization(x, g)", 23, g=(6,)), [18]),
    "Clip": (unary('y = Clip(x, "", top)', 13, top=0.5), [7, 11]),
    "Pad": (unary("y = Pad(x, p, v)", 18, p=[0, 0, 1, 2, 0, 0, 0, 1], v=2.0), [9]),
    "Constant": (unary("c = Constant<value_float = 2.0>()  y = Mul(x, c)", 18), [8, 11]),
}


@pytest.mark.parametrize(("name", "opset"), [(n, o) for n, (_, all) in CASES.items() for o in all])
def test_results_stay_the_same(name, opset):
    proto = CASES[name][0]
    result = cann_atc.convert(proto, "out.onnx", opset=opset, verify=False)
    assert result["opset"] == onnx.load("out.onnx").opset_import[0].version == opset
    assert_same_results("out.onnx", proto)


def test_subgraphs_are_converted_and_names_are_kept():
    assert cann_atc.convert(branching(), "out.onnx", opset=11)["verified"]
    assert_same_results("out.onnx", branching(), {"x": normal(2, 4), "flag": np.array(True)})
    assert [node.name for node in onnx.load("out.onnx").graph.node] == ["outer", "choose"]


@pytest.mark.parametrize(
    ("proto", "opset", "cause"),
    [
        (unary("r = Relu(x)  [odd] y = Trilu(r)", 14), 13, "opset 13 has no Trilu"),
        (unary('[odd] y = Pad<mode = "wrap">(x, p)', 19, p=[1] * 8), 18, "no mode 'wrap'"),
        (unary("[odd] y = Reshape<allowzero = 1>(x, s)", 14, s=[0, 1, 1, 1]), 13, "allowzero"),
        (unary('[odd] y = Resize(x, "", s)', 13, s=[1, 1, 2.0, 2]), 10, "means something else"),
        (unary("s = Size(x)  [odd] y = Relu(s)", 14, y="int64"), 13, "int64"),
    ],
)
def test_a_refusal_names_the_node(proto, opset, cause):
    with pytest.raises(cann_atc.AtcError, match=f"node 'odd' .* to opset {opset}: .*{cause}"):
        cann_atc.convert(proto, "out.onnx", opset=opset)
    assert not os.listdir()


def test_a_wrong_conversion_is_caught_by_running_it(monkeypatch):
    monkeypatch.delitem(adapters._LOWERED, ("Softmax", 13))
    proto = unary("r = Relu(x)  [odd] s = Softmax<axis = 1>(r)  y = Neg(s)", 13)
    with pytest.raises(cann_atc.AtcError, match=r"node 'odd' .* gives other results"):
        cann_atc.convert(proto, "out.onnx", opset=12)
    assert not os.listdir()


def test_says_why_it_could_not_verify():
    result = cann_atc.convert(unary("y = local.Mystery(x)", 13), "out.onnx", opset=18)
    assert not result["verified"] and "Mystery" in result["not_verified"]
    assert operators("out.onnx") == ["Mystery"]


@pytest.mark.parametrize(("version", "opset"), [(9, 18), (7, 14), (3, 8)])
def test_a_lower_ir_version_takes_the_opset_along(version, opset):
    result = cann_atc.convert(classifier(), "out.onnx", ir_version=version)
    assert (result["opset"], onnx.load("out.onnx").ir_version) == (opset, version)
    assert_same_results("out.onnx", classifier())


def test_a_type_can_rule_out_an_ir_version():
    proto = unary("[odd] a = Cast<to = 17>(x)  y = Cast<to = 1>(a)", 19)
    with pytest.raises(cann_atc.AtcError, match=r"node 'odd'.*float8e4m3fn.*IR version 8"):
        cann_atc.convert(proto, "out.onnx", opset=19, ir_version=8)
