"""The text, read without IREE."""

import io
import re
import struct

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from cann_atc import AtcError
from cann_atc._mlir.importer import import_mlir
from tests.atc._onnx import model
from tests.atc.mlir import _awkward

STRING = r'"(?:[^"\\\n]|\\[0-9A-F]{2})*"'


def text_of(proto, **options):
    import_mlir(proto, stream := io.StringIO(), **options)
    return stream.getvalue()


def returning(tensor):
    output = helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
    return helper.make_model(helper.make_graph([], "g", [], [output], [tensor]))


def test_a_whole_module():
    text = """(float[N,2] x) => (float[N,2] y, float[N,1] b) {
        c = Clip(x, "", top) y = LeakyRelu<alpha = 0.5>(c) a, b = Split<axis = 1>(y) }"""
    wide, narrow, top = (f"!torch.vtensor<[{dims}],f32>" for dims in ("?,2", "?,1", ""))
    assert text_of(model(text, 17, top=6.0)).splitlines() == [
        "module {",
        f"  func.func @graph(%arg0: {wide}) -> ({wide}, {narrow}) attributes {{"
        "torch.onnx_meta.ir_version = 10 : si64, torch.onnx_meta.opset_version = 17 : si64, "
        "torch.onnx_meta.opset_versions = {local = 1 : si64}, "
        'torch.onnx_meta.producer_name = "", torch.onnx_meta.producer_version = ""} {',
        "    %none = torch.constant.none",
        '    %0 = torch.operator "onnx.Constant"() '
        f"{{torch.onnx.value = dense<6.000000e+00> : tensor<f32>}} : () -> {top}",
        '    %1 = torch.operator "onnx.Clip"(%arg0, %none, %0) : '
        f"({wide}, !torch.none, {top}) -> {wide}",
        '    %2 = torch.operator "onnx.LeakyRelu"(%1) {torch.onnx.alpha = 5.000000e-01 : f32} : '
        f"({wide}) -> {wide}",
        '    %3:2 = torch.operator "onnx.Split"(%2) {torch.onnx.axis = 1 : si64} : '
        f"({wide}) -> ({narrow}, {narrow})",
        f"    return %2, %3#1 : {wide}, {narrow}",
        "  }",
        "}",
    ]


@pytest.mark.parametrize("outside", [False, True])
@pytest.mark.parametrize("make", _awkward.CASES)
def test_each_value_is_defined_once_and_before_its_use(make, outside):
    proto, _, options = make()
    before = proto.SerializeToString()
    text = text_of(proto, externalize_params=outside, save_params=False, **options)
    assert text.isascii() and proto.SerializeToString() == before
    defined = set()
    for name, defines in re.findall(r"(%\w+)(:\d+ = | = |: )?", re.sub(STRING, "", text)):
        assert (name not in defined) == bool(defines), name
        defined.add(name)
    assert "<*" not in text


@pytest.mark.parametrize(
    ("onnx_name", "spelled"),
    [
        *[(f"INT{bits}", f"si{bits}") for bits in (8, 16, 32, 64)],
        *[(f"UINT{bits}", f"ui{bits}") for bits in (8, 16, 32, 64)],
        *[(f"FLOAT8{kind}", f"f8{kind}") for kind in ("E4M3FN", "E4M3FNUZ", "E5M2", "E5M2FNUZ")],
        ("FLOAT8E8M0", "f8E8M0FNU"),
        ("BOOL", "i1"),
        ("FLOAT16", "f16"),
        ("BFLOAT16", "bf16"),
        ("FLOAT", "f32"),
        ("DOUBLE", "f64"),
        ("COMPLEX64", "complex<f32>"),
        ("COMPLEX128", "complex<f64>"),
    ],
)
def test_a_resource_holds_the_bytes_of_raw_and_of_typed_data(onnx_name, spelled):
    code = getattr(TensorProto, onnx_name)
    array = np.resize([1, 2, 4], (4, 5)).astype(helper.tensor_dtype_to_np_dtype(code))
    for tensor in numpy_helper.from_array(array, "w"), helper.make_tensor("w", code, (4, 5), array):
        text = text_of(returning(tensor))
        assert f"dense_resource<w> : tensor<4x5x{spelled}>}} : () -> " in text
        assert f"!torch.vtensor<[4,5],{spelled}>" in text
        assert f'w: "0x08000000{array.tobytes().hex()}"' in text


@pytest.mark.parametrize(
    ("code", "dims", "values", "spelled"),
    [
        (TensorProto.INT64, [2, 1], [-(2**63), 7], f"<[[{-(2**63)}], [7]]> : tensor<2x1xsi64>"),
        (TensorProto.BOOL, [2], [True, False], "<[true, false]> : tensor<2xi1>"),
        (TensorProto.FLOAT, [0, 3], [], "<> : tensor<0x3xf32>"),
        (TensorProto.FLOAT, [2], [-np.inf, -0.0], "<[0xFF800000, -0.000000e+00]> : tensor<2xf32>"),
        (TensorProto.FLOAT16, [], [1.0], '<"0x003C"> : tensor<f16>'),
        (TensorProto.INT4, [3], [-1, 2, 7], '<"0x0F0207"> : tensor<3xsi4>'),
        (TensorProto.FLOAT4E2M1, [1], [0.5], '<"0x01"> : tensor<1xf4E2M1FN>'),
        (TensorProto.STRING, [2], [b'"', b"\xff"], r'<["\22", "\FF"]> : tensor<2x!torch.str>'),
    ],
)
def test_literals(code, dims, values, spelled):
    assert f"dense{spelled}" in text_of(returning(helper.make_tensor("w", code, dims, values)))


def test_a_float_attribute_keeps_its_bits():
    numbers = np.random.default_rng(0).integers(0, 2**32, 2000, dtype=np.uint32).view(np.float32)
    numbers = numbers[np.isfinite(numbers)]
    proto = model("(float[2] x) => (float[2] y) { y = local.Custom(x) }")
    proto.graph.node[0].attribute.append(helper.make_attribute("numbers", numbers.tolist()))
    read = map(float, re.findall(r"([-+.e\d]+) : f32", text_of(proto)))
    assert b"".join(struct.pack("<f", number) for number in read) == numbers.tobytes()


@pytest.mark.parametrize(
    ("declared", "spelled"),
    [
        ("float[]", "vtensor<*,f32>"),
        ("float", "vtensor<[],f32>"),
        ("float[-1,N,0]", "vtensor<[?,?,0],f32>"),
        ("seq(int32[2])", "list<vtensor<[2],si32>>"),
        ("optional(seq(bool[?]))", "optional<list<vtensor<[?],i1>>>"),
    ],
)
def test_types(declared, spelled):
    text = text_of(model(f"({declared} x) => (float y) {{ y = local.Custom(x) }}"))
    assert f"(%arg0: !torch.{spelled})" in text


def test_an_element_type_that_the_dialect_lacks():
    with pytest.raises(AtcError, match="'w' has the element type INT2"):
        text_of(returning(helper.make_tensor("w", TensorProto.INT2, [1], [1])))


def test_the_else_branch_comes_first():
    text = text_of(_awkward.the_other_branch().model)
    otherwise, then = text.split("}, {")
    assert "onnx.Neg" in otherwise and "onnx.Neg" not in then
    assert text.count("torch.operator_terminator") == 2


def test_functions_are_inlined_with_their_attributes():
    text = text_of(_awkward.nested_functions().model)
    assert re.findall(r"LeakyRelu.*alpha = (\S+)", text) == ["5.000000e-01", "2.500000e-01"]


def test_a_hostile_name_stays_in_its_string():
    proto = _awkward.hostile_names().model
    proto.graph.name = _awkward.HOSTILE
    options = {"externalize_params": True, "save_params": False, "params_scope": _awkward.HOSTILE}
    text = text_of(proto, **options)
    escaped = r'"a\22b\5Cc\0A{-# \C3\A9\F0\9F\98\80 %0 @x::y //"'
    assert text.count(escaped) == 3
    assert not re.search(r'["\\]|//|\{-#', re.sub(STRING, "", text))


def test_data_propagation():
    proto = _awkward.shapes_from_data().model
    assert "[?,4,3]" in text_of(proto)
    assert "[?,4,3]" not in text_of(proto, data_prop=False)


@pytest.mark.parametrize(
    ("opset", "body", "warning"),
    [
        (11, "y = Softmax(x)", "compile Softmax at opset 11: pass --opset-version 17"),
        (17, "y = Softsign(x)", "compile Softsign at opset 17: pass --opset-version 22"),
        (17, "y = local.Relu(x)", "takes 'Relu' of 'local' for ONNX's own"),
        (17, "t = local.Custom(x) y = Relu(t)", "the rank of 't' is unknown"),
    ],
)
def test_advice(opset, body, warning):
    proto = model(f"(float[2,3] x) => (float[2,3] y) {{ {body} }}", opset)
    (found,) = import_mlir(proto, "m.mlir")["warnings"]
    assert warning in found
    if advised := re.search(r"pass --opset-version (\d+)", found):
        assert import_mlir(proto, "m.mlir", opset_version=int(advised[1]))["warnings"] == []


def test_a_chain_far_longer_than_the_stack_is_deep():
    count = 3000
    proto = model(f"(float[2] v0) => (float[2] v{count}) {{ }}")
    proto.graph.node.extend(
        onnx.helper.make_node("Neg", [f"v{index}"], [f"v{index + 1}"])
        for index in reversed(range(count))
    )
    operands = re.findall(r'"onnx.Neg"\(%(\w+)\)', text_of(proto))
    assert operands == ["arg0", *map(str, range(count - 1))]
