import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

import cann_atc
from cann_atc._tools.command import main
from tests.atc._onnx import classifier, model
from tests.atc.tools._small import chain, saved, two_layers

COMMANDS = {
    "inspect": "--nodes",
    "draw": "-o out.html",
    "check": "",
    "compare": "--nodes --input_shape x:2,96 --precision-mode-v2 origin",
    "simplify": "-o out.onnx",
    "extract": "-o out.onnx --inputs hidden --outputs active y",
    "convert": "-o out.onnx --opset 13",
    "import-mlir": "-o out.mlir",
}
each_command = pytest.mark.parametrize("command", COMMANDS)


def run(command, source, *more):
    return main([command, source, *COMMANDS[command].split(), *more])


@each_command
def test_prints_a_table_or_json(command, capsys):
    saved(two_layers())
    assert run(command, "m.onnx") == 0
    table = capsys.readouterr().out
    assert run(command, "m.onnx", "--json") == 0
    assert json.loads(capsys.readouterr().out)
    assert table.strip() and "{" not in table
    assert callable(getattr(cann_atc, command.replace("-", "_")))


def test_an_om_is_inspected(capsys):
    cann_atc.compile(classifier(), "m", dynamic_batch_size=[1, 4])
    assert run("inspect", "m.om") == 0
    text = capsys.readouterr().out
    assert all(each in text for each in ("Gears: batch", "Convolution on cube", "Memory plan"))


def test_faults_give_status_1(capsys):
    text = "(float[2,4] x) => (float[2,4] y) { [big] a = MatMul(x, w)  y = MatMul(a, w) }"
    saved(model(text, w=[[6e4] * 4] * 4))
    assert main(["compare", "m.onnx", "--seed", "3"]) == 1
    assert "First to depart: big (MatMul)" in capsys.readouterr().out
    assert main(["compare", "m.onnx", "--json"]) == 1
    assert json.loads(capsys.readouterr().out, parse_constant=pytest.fail)["ok"] is False
    assert run("check", saved(model("(float[2] x) => (float[2] y) { y = Add(x, z) }"))) == 1
    assert "1 error," in capsys.readouterr().out


@each_command
@pytest.mark.parametrize(
    "content", [None, b"", b"hello", two_layers().SerializeToString()[:9000]], ids=range(4)
)
def test_a_bad_file_gets_one_line(command, content, capsys):
    if content is not None:
        Path("bad\n.onnx").write_bytes(content)
    assert run(command, "bad\n.onnx") == 2
    out, error = capsys.readouterr()
    assert not out and error.count("\n") == 1 and r"bad\n.onnx" in error
    assert len(os.listdir()) == (content is not None)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "required: COMMAND"),
        ("simplify m.onnx", "-o/--output"),
        ("simplify m.onnx -o .", "not a regular file"),
        ("simplify m.onnx -o new/", "needs a file's name"),
        ("draw m.onnx -o m.png", "must end in .html or .svg"),
        ("inspect m.onnx --gear 0", "--gear is for an .om"),
        ("inspect m.onnx --input-shape xx:1,96", "did you mean 'x'"),
        ("convert m.onnx -o out.onnx --opset 99", "--opset is 99"),
        ("convert m.onnx -o out.onnx", "give --opset or --ir-version"),
        ("compare m.onnx --om m.onnx", "is not an .om"),
        ("compare m.onnx --input m.onnx", "not an .npy"),
    ],
)
def test_a_bad_argument_gets_one_line(line, message, capsys):
    saved(two_layers())
    assert main(line.split()) == 2
    error = capsys.readouterr().err
    assert message in error and error.count("\n") == 1
    assert os.listdir() == ["m.onnx"]


@pytest.mark.parametrize("seed", range(12))
def test_a_damaged_model_is_no_fault_of_ours(seed, capsys):
    draw, data = random.Random(seed), bytearray(classifier().SerializeToString())
    data[draw.randrange(300)] = draw.randrange(128)
    Path("m.onnx").write_bytes(data)
    for line in "inspect --nodes", "check", "draw -o m.svg", "simplify -o out.onnx":
        command, *flags = line.split()
        main([command, "m.onnx", *flags])
        assert "our fault" not in capsys.readouterr().err


def test_a_terminal_does_not_obey_names(capsys):
    proto = two_layers()
    proto.graph.node[3].name = "a\x1b[2J\nb"
    for command in "inspect", "check":
        run(command, saved(proto))
        assert r"a\x1b[2J\nb" in capsys.readouterr().out


@pytest.mark.parametrize(
    "line",
    [
        "inspect --nodes",
        "draw -o m.svg",
        "check --no-trial",
        "simplify -o o",
        "extract -o o --inputs t1",
        "convert -o o --opset 18",
    ],
)
def test_depth_is_no_limit(line):
    command, *flags = line.split()
    assert main([command, saved(chain(sys.getrecursionlimit() + 200)), *flags]) == 0


def test_without_the_extra_it_says_what_to_install():
    script = """
import sys
sys.modules["onnx_ir"] = None
from cann_atc._tools.command import main
assert not {"onnx", "torch", "numpy"} & set(sys.modules)
sys.exit(main(["inspect", "m.onnx"]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 2
    assert "pip install 'cann_ops_nn[atc]'" in done.stderr and done.stderr.count("\n") == 1
