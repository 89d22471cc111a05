import os

import numpy as np
import pytest

import cann_atc
from tests.atc._onnx import classifier, model
from tests.atc.tools._small import branching, saved, two_layers

NORM = {"s": (2,), "b": (2,), "m": (2,), "v": [1.0, 1.0]}


def unary(body, opset=18, x="float[N,2,4,4]", y="float[?,?,?,?]", **weights):
    return model(f"({x} x) => ({y} y) {{ {body} }}", opset, **weights)


FAULTS = {
    "cycle": ("error", unary("[bad] a = Add(x, y)  y = Relu(a)")),
    "dangling-name": ("error", unary("[bad] y = Add(x, missing)")),
    "unsorted": ("warning", unary("[bad] y = Relu(a)  a = Neg(x)")),
    "operator": ("error", unary("[bad] y = local.Mystery(x)")),
    "operator, misspelt": ("error", unary("[bad] y = Rellu(x)")),
    "dtype": ("error", unary("[bad] s = Cast<to = 8>(x)  y = Cast<to = 1>(s)")),
    "card-dtype": ("warning", unary("[bad] d = Cast<to = 11>(x)  e = Neg(d)  y = Cast<to = 1>(e)")),
    "card-operator": ("warning", unary("[bad] y = Gelu(x)", 20)),
    "redundant, Identity": ("note", unary("[bad] a = Identity(x)  y = Relu(a)")),
    "redundant, Cast": ("note", unary("a = Relu(x)  [bad] y = Cast<to = 1>(a)")),
    "fixed-batch": ("warning", unary("a = Relu(x) [bad] y = Reshape(a, to)", to=[1, 1, 1, -1])),
    "training-mode, BatchNorm": (
        "error",
        unary("[bad] y, p, q = BatchNormalization<training_mode = 1>(x, s, b, m, v)", **NORM),
    ),
    "training-mode, old BatchNorm": (
        "error",
        unary("[bad] y, p, q, r, t = BatchNormalization(x, s, b, m, v)", 11, **NORM),
    ),
    "training-mode, Dropout": ("error", unary("[bad] y = Dropout(x, r, on)", r=0.5, on=True)),
    "resize-opset": ("warning", unary("[bad] y = Resize(x, s)", 10, s=[1.0, 1.0, 2.0, 2.0])),
    "invalid, shapes": ("error", unary("[bad] y = MatMul(x, w)", w=(5, 3))),
    "invalid, types": ("error", unary("[bad] y = Add(x, w)", w=[1])),
    "invalid, attribute": ("error", unary("[bad] y = Relu<slope = 1>(x)")),
    "float16": ("warning", unary("[bad] y = Mul(x, w)", w=[1.0, 2.0, 3.0, 1e6])),
    "compile": ("error", unary("[bad] y = Reshape(x, to)", x="float[3,5]", to=[1, 1, 2, 7])),
}


@pytest.mark.parametrize("name", FAULTS)
def test_each_fault_names_its_node_and_a_remedy(name):
    severity, proto = FAULTS[name]
    result = cann_atc.check(proto)
    (found,) = (each for each in result["findings"] if each["kind"] == name.partition(",")[0])
    assert (found["severity"], found["node"]) == (severity, "bad")
    assert found["remedy"]
    assert result["ok"] == (severity != "error")
    assert cann_atc.check(proto, strict=True, trial=name == "compile")["ok"] == (severity == "note")


@pytest.mark.parametrize(
    "proto",
    [
        classifier(),
        branching(),
        unary("y = Reshape(x, to)", to=[-1, 2, 2, 8]),
        unary("y = Reshape(x, to)", to=[0, 2, 2, 8]),
        unary("y = Reshape(x, to)", x="float[1,32]", to=[1, 2, 2, 8]),
        unary("y = Dropout(x, r, on)", r=0.5, on=False),
        unary("y = Identity(x)"),
        unary("s = SplitToSequence<axis = 1>(x)  y = SequenceAt(s, first)", first=0),
        unary("y = Add(x, mask)", mask=[0, 0, 0, np.finfo(np.float32).min]),
    ],
)
def test_a_sound_model_has_no_findings(proto):
    assert cann_atc.check(proto) == {"ok": True, "findings": []}


def test_several_faults_are_found_at_once():
    proto = unary(
        "a = Add(x, hiden)  hidden = local.Mystery(a)  y = Dropout(hidden, r, t)", r=0.5, t=True
    )
    found = {each["kind"]: each for each in cann_atc.check(proto)["findings"]}
    assert found.keys() == {"dangling-name", "training-mode", "operator"}
    assert found["dangling-name"]["remedy"] == "did you mean 'hidden'?"


def test_missing_side_data():
    saved(two_layers(), external=True)
    assert cann_atc.check("m.onnx")["ok"]
    os.remove("weights.bin")
    first = cann_atc.check("m.onnx")["findings"][0]
    assert (first["severity"], first["kind"]) == ("error", "side-data")


def test_leaves_nothing_behind(capsys):
    cann_atc.check(classifier())
    assert (os.listdir(), capsys.readouterr().out) == ([], "")
