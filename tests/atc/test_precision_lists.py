"""--keep_dtype, --customize_dtypes, --modify_mixlist and --is_weight_clip."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import cann_atc
from cann_atc import _om
from tests.atc._onnx import classifier, model

X = np.float32([[512, 1]])
WIDE = "InputDtype:float32,OutputDtype:float32"


def growing():
    """262144 on the way, and 256 at the end."""
    text = """(float[1,2] x) => (float[1,2] y) {
        [grow] t = MatMul(x, up)  [root] u = Abs(t)  [turn] v = Transpose(u)
        [back] w = Transpose(v)  [shrink] z = MatMul(w, down)  [last] y = MatMul(z, one) }"""
    return model(text, up=np.eye(2) * 512, down=np.eye(2) / 1024, one=np.eye(2))


def compiled(proto, flag, text, **flags):
    Path("list").write_bytes(text.encode())
    return cann_atc.compile(proto, "m", **{flag: "list"}, **flags)


def result_types(path):
    graph = _om.read(path).model["graphs"][0]
    names = {0: "float32", 1: "float16", 27: "bfloat16"}
    return {n["name"]: names[graph["values"][n["outputs"][0]]["dtype"]] for n in graph["nodes"]}


@pytest.mark.parametrize("fusion", [True, False])
def test_the_overflow_error_leads_to_its_cure(fusion):
    kept = []
    for _ in range(6):
        path = compiled(growing(), "keep_dtype", "\n".join(kept), enable_fusion=fusion)
        try:
            y = cann_atc.load(path)(X)
            break
        except cann_atc.ModelError as error:
            kept += re.search(r"one to a line: (.*?)\. --", str(error))[1].split(", ")
    assert y.tolist() == [[256, 0.5]]
    assert result_types(path)["last"] == "float16"


@pytest.mark.parametrize(
    ("flag", "text", "mode"),
    [
        ("keep_dtype", "\ufeff# wide\r\n root \r\n\r\nshrink  # too\r\n", "force_fp16"),
        ("keep_dtype", "OpType::MatMulV2\n", "force_fp16"),
        ("customize_dtypes", f"grow::{WIDE}\nshrink :: {WIDE}", "force_fp16"),
        ("customize_dtypes", f"OpType::BatchMatMul:{WIDE}", "allow_mix_precision"),
        ("modify_mixlist", '{"black-list": {"to-add": ["MatMul",]}} // why', "allow_mix_precision"),
        ("modify_mixlist", '{"white-list": {"to-remove": ["MatMulV2"]}}', "allow_mix_precision"),
    ],
)
def test_listed_nodes_are_wide(flag, text, mode):
    spoilt = cann_atc.load(cann_atc.compile(growing(), "plain", precision_mode=mode))(X)
    assert not np.isfinite(spoilt).all()
    path = compiled(growing(), flag, text, precision_mode=mode)
    assert cann_atc.load(path)(X).tolist() == [[256, 0.5]]


@pytest.mark.parametrize("line", ["conv", "relu", "OpType::BatchNorm", "OpType::Conv2D"])
def test_any_part_finds_its_fused_node(line):
    types = result_types(compiled(classifier(1), "keep_dtype", line))
    assert (types["conv"], types["head"]) == ("float32", "float16")


def test_a_name_beats_a_type_and_customising_beats_keeping():
    Path("keep").write_text("OpType::MatMul")
    text = "OpType::MatMul:InputDtype:bfloat16,OutputDtype:bfloat16\nlast::OutputDtype:float16"
    path = compiled(
        growing(), "customize_dtypes", text, keep_dtype="keep", precision_mode_v2="origin"
    )
    types = result_types(path)
    assert [types[name] for name in ("grow", "shrink", "last")] == [
        "bfloat16",
        "bfloat16",
        "float16",
    ]


@pytest.mark.parametrize(
    ("edits", "wanted"),
    [
        ({}, "float32"),
        ({"white-list": {"to-add": ["SoftmaxV2"]}}, "float16"),
        ({"black-list": {"to-remove": ["Softmax"]}}, "float16"),
    ],
)
def test_a_type_may_join_the_narrow_ones(edits, wanted):
    proto = model(
        "(float[1,4] x) => (float[1,4] y) { t = MatMul(x, w) [s] y = Softmax(t) }", w=(4, 4)
    )
    path = compiled(proto, "modify_mixlist", json.dumps(edits), precision_mode_v2="mixed_float16")
    assert result_types(path)["s"] == wanted


@pytest.mark.parametrize(
    ("flag", "text", "message"),
    [
        ("customize_dtypes", "\n# x\ngrow float32", "line 3: it is not like"),
        ("customize_dtypes", "grow::InputDtype:int8,OutputDtype:float16", "line 1: .*'int8'"),
        ("customize_dtypes", "grow::InputDtype:float16,OutputDtype:bfloat16", "both float16"),
        ("modify_mixlist", '{\n"black-list": oops}', "line 2"),
        ("modify_mixlist", '{"black": {}}', "holds 'black'"),
        ("modify_mixlist", '{"black-list": {"to-add": "Pow"}}', "takes the lists"),
        (
            "modify_mixlist",
            '{"black-list":{"to-add":["Pow"]},"white-list":{"to-add":["Pow"]}}',
            "both",
        ),
    ],
)
def test_a_bad_file_is_named(flag, text, message):
    with pytest.raises(cann_atc.AtcError, match=f"--{flag}=list is invalid.*{message}"):
        compiled(growing(), flag, text)


def test_an_unknown_name_and_a_missing_file(capsys):
    compiled(growing(), "keep_dtype", "\ngrwo")
    assert "list, line 2: no node 'grwo'; did you mean 'grow'?" in capsys.readouterr().out
    compiled(growing(), "modify_mixlist", '{"black-list": {"to-add": ["Conv2D", "MatMull"]}}')
    (notice,) = re.findall("no type.*", capsys.readouterr().out)
    assert notice == "no type 'MatMull' is known; did you mean 'MatMul'?"
    with pytest.raises(cann_atc.AtcError, match="E10410"):
        cann_atc.compile(growing(), "m", keep_dtype="missing")


@pytest.mark.parametrize("weights", [[1e6, -1e6], 1e6])
def test_constants_are_clipped_unless_that_is_off(weights):
    proto = model("(float[1,2] x) => (float[1,2] y) { y = Mul(x, w) }", w=weights)
    for clip, wanted in (1, 32752), (0, np.inf):
        path = cann_atc.compile(proto, "m", precision_mode="force_fp16", is_weight_clip=clip)
        assert abs(cann_atc.load(path)(np.float32([[0.5, 0.5]]))).tolist() == [[wanted] * 2]
    with pytest.raises(cann_atc.ModelError, match="spoils the result"):
        cann_atc.load(cann_atc.compile(proto, "m", is_weight_clip=0))(np.float32([[0.01, 0.01]]))
