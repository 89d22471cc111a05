import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

import cann_atc
from cann_atc import _command, _om
from cann_atc._compiler.flags import card_flags
from cann_atc._compiler.parsing import support
from cann_toolkit import _paths
from tests.atc._onnx import assert_close, classifier, graph_of, model, normal, reference

COMPILE = "--model=m.onnx --framework=5 --output=m"


@pytest.fixture
def atc(capsys):
    onnx.save(classifier(), "m.onnx")

    def run(flags="", base=COMPILE, code=None):
        status = _command.main(shlex.split(f"{base} {flags}"))
        text = capsys.readouterr().out
        assert text.startswith("ATC start working now, please wait for a moment.\n")
        if code:
            assert status == 255
            assert f"Try 'atc --help' for more information\n{code}: " in text
        else:
            assert status == 0, text
            assert text.endswith("ATC run success, welcome to the next use.\n")
        return text

    return run


def run_and_compare(*shape, tolerance=5e-3):
    x = normal(*shape)
    assert_close(
        cann_atc.load("m.om").run(x), reference(classifier(size="H,W"), {"input": x}), tolerance
    )


def test_the_shortest_command(atc):
    text = atc()
    assert "compiles as 1" in text and "float16" in text and "overflow" in text
    run_and_compare(1, 3, 8, 8)
    first = Path("m.om").read_bytes()
    atc()
    assert Path("m.om").read_bytes() == first
    assert sorted(os.listdir()) == ["m.om", "m.onnx"]


@pytest.mark.parametrize(
    ("flags", "shapes"),
    [
        ('--input_shape " input : 2, 3, 8, 8 ; " --soc_version Ascend310P3', [(2, 3, 8, 8)]),
        ('--dynamic_batch_size="1, 2,4,"', [(1, 3, 8, 8), (4, 3, 8, 8)]),
        (
            "--input_shape=input:1,3,-1,-1 --dynamic_image_size=4,6;8,8",
            [(1, 3, 4, 6), (1, 3, 8, 8)],
        ),
        ("--input_shape=input:-1,3,-1,8 --dynamic_dims=1,4;2,6 --input_format=ND", [(2, 3, 6, 8)]),
        ("--input_shape_range=input:[1~4,3,8,-1]", [(1, 3, 8, 2), (4, 3, 8, 30)]),
        ("--input_shape=input:1~4,3,8,8", [(3, 3, 8, 8)]),
    ],
)
def test_shapes(atc, flags, shapes):
    atc(flags)
    for shape in shapes:
        run_and_compare(*shape)
    with pytest.raises(cann_atc.ModelError, match=r"shape|range"):
        cann_atc.load("m.om").run(normal(5, *shapes[0][1:]))


def test_gears_open_a_batch_that_was_exported_as_1_and_share_weights(atc):
    onnx.save(classifier(batch=1), "m.onnx")
    atc()
    alone = _om.read("m.om").sizes["weights"]
    atc("--dynamic_batch_size=1,2,4,8,16,32")
    assert _om.read("m.om").sizes["weights"] == alone
    x = normal(8, 3, 8, 8)
    assert_close(cann_atc.load("m.om").run(x), reference(classifier(), {"input": x}), 5e-3)


@pytest.mark.parametrize("shape", [[1, -1], [1, 12]])
def test_a_node_that_fixes_the_batch_is_named(atc, shape):
    text = "(float[1,3,4] x) => (float[1,12] y) { [flatten] y = Reshape(x, shape) }"
    onnx.save(model(text, shape=shape), "m.onnx")
    assert "'flatten' (Reshape) fixes the batch" in atc("--dynamic_batch_size=1,2", code="E10001")


@pytest.mark.parametrize(
    ("flags", "code", "cause"),
    [
        ("--framework=3", "E10007", "tf2onnx"),
        ("--framework=0", "E10007", "caffe2onnx"),
        ("--output=", "E10054", "--output"),
        ("--input_shpae=x", "E10001", "--input_shape"),
        ("--model=absent.onnx", "E10041", "No such file"),
        ("--model=m.om", "E10041", "not an ONNX model"),
        ("--output=m.onnx/m", "E10001", "cannot write"),
        ("--soc_version=H100", "E10001", "H100"),
        ("--soc_version=Ascend31OP3", "E10001", "The nearest is Ascend310P3"),
        ("--input_shape=input", "E10002", "name:"),
        ("--input_shape=input:1,3,x,8", "E10002", "'x'"),
        ("--input_shape=inptu:1,3,8,8", "E10016", "did you mean 'input'"),
        ("--input_shape=input:1,3,8", "E10049", "3 dimensions"),
        ("--input_shape=input:1,4,8,8", "E10001", "for 3 channels"),
        ("--input_shape=input:4~2,3,8,8", "E10001", "4~2"),
        ("--dynamic_batch_size=1,2 --dynamic_dims=1;2", "E10009", "exclude"),
        ("--dynamic_batch_size=1,2 --input_shape=input:1,3,-1,8", "E10018", "first dimension"),
        ("--dynamic_batch_size=1,2 --input_shape=input:1,3,8,8", "E10031", "-1"),
        ("--dynamic_batch_size=2", "E10035", "at least 2"),
        (f"--dynamic_batch_size={','.join(map(str, range(1, 102)))}", "E10036", "100"),
        ("--dynamic_batch_size=1,2,1", "E10039", "repeated"),
        ("--precision_mode=fp64", "E10001", "force_fp16"),
        ("--precision_mode=force_fp16 --precision_mode_v2=fp16", "E10001", "exclude"),
        ("--out_nodes=rlu:0", "E10016", "'relu:0'"),
        ("--out_nodes=relu:0;y", "E10001", "mixes"),
        ("--output_type=relu:0:FP16", "E10001", "not an output"),
        ("--enable_fusion=maybe", "E10001", "true"),
    ],
)
def test_refusals_keep_the_older_file(atc, flags, code, cause):
    Path("m.om").write_bytes(b"older")
    assert cause in atc(flags, code=code)
    assert Path("m.om").read_bytes() == b"older"
    assert sorted(os.listdir()) == ["m.om", "m.onnx"]


@pytest.mark.parametrize(
    ("flags", "dtype", "tolerance"),
    [
        ("--precision_mode=must_keep_origin_dtype", 0, 1e-5),
        ("--precision_mode=force_fp32", 1, 5e-3),
        ("--op_precision_mode=allow_fp32_to_fp16", 1, 5e-3),
        ("--precision_mode=allow_mix_precision", 1, 5e-3),
        ("--precision_mode_v2=mixed_bfloat16", 27, 4e-2),
    ],
)
def test_precision_modes(atc, flags, dtype, tolerance):
    atc(flags)
    run_and_compare(1, 3, 8, 8, tolerance=tolerance)
    assert {weight["dtype"] for weight in _om.read("m.om").model["weights"]} == {dtype}


def test_float16_overflows_between_nodes_but_not_in_sums(atc):
    text = "(float[1,2] x) => (float[1,2] y) { y = MatMul(x, w) }"
    onnx.save(model(text, w=[[300.0, 300], [-299, 300]]), "m.onnx")
    atc("--precision_mode=force_fp16")
    assert cann_atc.load("m.om").run({"x": [[300, 300]]})[0].tolist() == [[300, np.inf]]


def test_choosing_inputs_and_outputs(atc):
    atc("--out_nodes=relu:0;head:0 --output_type=head:0:FP16 --input_fp16_nodes=input")
    loaded, x = cann_atc.load("m.om"), normal(1, 3, 8, 8)
    assert [(port.name, port.dtype) for port in loaded.outputs] == [("r", "f4"), ("y", "f2")]
    proto = classifier()
    proto.graph.output.add(name="r")
    y, r = reference(proto, {"input": x})
    assert_close(loaded.run(x.astype("f2")), [r, y.astype("f2")], 5e-3)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff# no folding\r\n ConvBatchnormFusionPass : OFF ;\r\n",
        '{"Switch": {"GraphFusion": {"ALL": "off", "LayoutFusionPass": "on",}, // why'
        '\n"UBFusion": {}}}',
    ],
)
def test_the_fusion_switch_file(atc, text):
    Path("switch.cfg").write_bytes(text.encode())
    assert "ConvBatchnormFusionPass applied" in atc("--log=info")
    log = atc("--log=info --fusion_switch_file=switch.cfg")
    assert "ConvBatchnormFusionPass" not in log and "LayoutFusionPass applied" in log
    run_and_compare(1, 3, 8, 8)


def test_logs_and_dumps(atc, monkeypatch):
    monkeypatch.setenv("GE_GRAPH_SAVE_PATH", "graphs")
    monkeypatch.setenv("GE_MEMORY_PLANNING_LOG", "1")
    text = atc("--log=info --dump=1")
    for line in "Before optimization: 6", "After optimization: 5", "Fused 1":
        assert f"graph optimize: [GE] {line} nodes" in text
    assert re.search(r"\[MemoryPlanner] Tensor: \S+, Size: [\d.]+MB, Offset: \d+ \(reused\)", text)
    assert re.search(r"\] Total memory: [\d.]+MB\n\[MemoryPlanner] Peak memory: [\d.]+MB", text)
    dumps = sorted(Path().glob("m_*.onnx")), sorted(Path("graphs").iterdir())
    assert list(map(len, dumps)) == [5, 2]
    for path in dumps[0] + dumps[1]:
        onnx.checker.check_model(path)
    parsed = [node.op_type for node in onnx.load(dumps[0][0]).graph.node]
    assert parsed == ["Convolution", "BatchNorm", "ReLU", "Pooling", "Flatten", "MatMul"]
    fused = len(graph_of("m.om")["nodes"])
    atc("--enable_fusion=false")
    assert len(graph_of("m.om")["nodes"]) > fused


@pytest.mark.parametrize("mode", [0, 3])
def test_every_unsupported_node_is_listed(atc, mode):
    text = """(float[1] x, bool c) => (float[1] y) {
        [outer] a = local.Foo(x)
        y = If(c) <then_branch = t () => (float[1] p) { [inner] p = Bar(a) },
                   else_branch = e () => (float[1] q) { q = Neg(a) }>
    }"""
    onnx.save(model(text, 11), "m.onnx")
    text = atc(f"--mode={mode}", code="E13010")
    found = "\n".join(line for line in text.splitlines() if "not support" in line)
    for op, name in ("Foo", "outer"), ("Bar", "inner"):
        assert f'[ERROR] Op "{op}" is not supported' in found
        assert f'[ERROR] Node "{name}" has unsupported op' in found
    assert "ai.onnx::11::Bar" in text
    report = json.loads(Path("check_result.json").read_text())
    assert [report[key] for key in ("result", "total", "pass", "fail")] == ["failed", 4, 2, 2]


def test_modes_1_3_and_6(atc):
    atc("--mode=3 --check_report=report.json")
    assert json.loads(Path("report.json").read_text())["result"] == "success"
    assert not Path("m.om").exists()
    atc("--soc_version=Ascend310B1")
    text = atc(base="--mode=6 --om=m.om")
    assert (
        f"atc {COMPILE}" in text and "soc_version[Ascend310B1]" in text and "weight_size[" in text
    )
    atc(base="--mode=1 --om=m.om --json=om.json")
    assert json.loads(Path("om.json").read_text())["outputs"][0]["name"] == "head:0:y"
    atc(base="--mode=1 --om=m.onnx --framework=5 --json=onnx.json")
    assert json.loads(Path("onnx.json").read_text())["graph"]["node"][0]["op_type"] == "Conv"


def test_the_operator_list_is_current():
    (path,) = _paths.home().glob("opp/built-in/op_impl/ai_core/tbe/config/*.ini")
    listed = set(re.findall(r"^\[(\w+)]", path.read_text(), re.MULTILINE))
    known = {schema.name for schema in onnx.defs.get_all_schemas() if not schema.domain}
    # A later onnx may define more operators by functions, which then compile without being listed.
    unlisted = {op for op in known - listed if support.is_supported(op)}
    assert all(map(support.is_supported, listed & known)) and "Conv" in listed
    assert not unlisted & {*support.executor_operators(), *support.lowerings()}, (
        f"run `python -m cann_atc._compiler.parsing.support` into {path.name}"
    )


def test_a_real_atc_takes_over(tmp_path):
    real = tmp_path / "atc"
    real.write_text('#!/bin/sh\necho real "$@"\nexit 7\n')
    real.chmod(0o755)
    result = subprocess.run(
        [sys.executable, "-m", "cann_atc._command", "--model", "a b"],
        env={**os.environ, "PATH": f"{os.environ['PATH']}:{tmp_path}"},
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stdout) == (7, "real --model a b\n")


def test_a_wrapper_that_leads_back_to_our_atc_does_not_loop(tmp_path):
    (tmp_path / "ours").write_text(f'exec {sys.executable} -m cann_atc._command "$@"\n')
    (tmp_path / "atc").write_text('#!/bin/sh\nexec /bin/sh ours "$@"\n')
    (tmp_path / "atc").chmod(0o755)
    text = subprocess.check_output(["./atc", "--help"], env={**os.environ, "PATH": "."}, timeout=60)
    assert b"--input_shape" in text


@pytest.mark.parametrize(
    "flag", ["--input-shape=", "-input_shape=", "--input_shape ", "-input-shape "]
)
def test_other_spellings(atc, flag):
    atc(f"{flag}input:3,3,8,8 --out_node=head:0 --device=0")
    run_and_compare(3, 3, 8, 8)
    assert _om.read("m.om").model["outputs"][0]["name"] == "head:0"
    assert "ambiguous" in atc("--dynamic=1", code="E10001")


def test_open_shapes_give_the_file_a_second_name(atc):
    atc("--dynamic_batch_size=1,2")
    assert sorted(os.listdir()) == ["m.om", "m.onnx"]
    for most in 4, 8:
        atc(f"--input_shape=input:1~{most},3,8,8 --host_env_cpu=aarch64")
        assert Path("m_linux_aarch64.om").read_bytes() == Path("m.om").read_bytes()
    assert sorted(os.listdir()) == ["m.om", "m.onnx", "m_linux_aarch64.om"]


def test_flags_without_effect_change_nothing(atc):
    atc()
    plain = _om.read("m.om").model["graphs"]
    values = {name: (each or ["x"])[-1] for name, each in card_flags.WITHOUT_EFFECT.items()}
    flags = [f"--{name}={value}" for name, value in values.items()]
    text = atc(" ".join([*flags, "--is_input_adjust_hw_layout=false,false"]))
    assert _om.read("m.om").model["graphs"] == plain and "weights stay in the .om" in text
    assert "choose from 0, 1" in atc("--sparsity=2", code="E10001")


def test_refused_flags_say_why(atc):
    for name, reason in card_flags.REFUSED.items():
        assert f"--{name} is not supported: {reason}" in atc(f"--{name}=true", code="E10001")
    assert "nano" in atc("--mode=30", code="E10001")


def test_switching_fusion_without_a_file(atc):
    def passes(flags):
        return {
            line.split()[-4]
            for line in atc(f"--log=info {flags}").splitlines()
            if "applied" in line
        }

    assert passes("--oo_level=O1") == set()
    assert passes("--oo_level=O1 --optimization_switch=LayoutFusionPass:on") == {"LayoutFusionPass"}
    without = passes("--optimization_switch=ConvBatchnormFusionPass:off")
    assert "ConvBatchnormFusionPass" in passes("") - without


def test_more_to_look_at(atc):
    assert "Display Model Info start" in atc("--display_model_info=1")
    for mode in 0, 1:
        atc(f"--mode=1 --framework=5 --om=m.onnx --json=m.json --dump_mode={mode}", base="")
        assert ("value_info" in json.loads(Path("m.json").read_text())["graph"]) == mode
