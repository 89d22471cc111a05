"""`python -m ais_bench`, `InferSession` and `aclruntime`."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import aclruntime
import numpy as np
import pytest
from ais_bench import _command
from ais_bench.infer.interface import InferSession

import cann_atc
from tests.atc._onnx import model

TWO_INPUTS = """(float[N,3] a, int32[N,1] b) => (float[N,3] y, int32[N,1] z) {
    c = Cast<to = 1>(b)  y = Mul(a, c)  z = Neg(b) }"""


def compiled(text=TWO_INPUTS, **flags):
    return str(cann_atc.compile(model(text), "m", precision_mode_v2="origin", **flags))


@pytest.fixture
def bench(capsys):
    for folder in "a", "b":
        os.mkdir(folder)
    for number in 1, 2, 3, 9, 10:
        np.float32([number, 0.5, -1]).tofile(f"a/img{number}.x.bin")
        np.save(f"b/{number}.npy", np.array([number], ">i4"))
    Path("a/._img1.x.bin").write_text("as macOS leaves them")
    Path("a/notes.txt").write_text("no input")

    def run(flags, status=0):
        assert _command.main(shlex.split(f"--model m.om {flags}")) == status
        return capsys.readouterr().out

    return run


READERS = {"BIN": lambda path: np.fromfile(path, np.float32), "TXT": np.loadtxt, "NPY": np.load}


@pytest.mark.parametrize("form", READERS)
@pytest.mark.parametrize(
    ("flags", "choice"),
    [
        ({"input_shape": "a:2,3;b:2,1"}, ""),
        ({"dynamic_batch_size": "1,2,4"}, "--dymBatch 2"),
        ({"input_shape": "a:-1,3;b:-1,1", "dynamic_dims": "2,2;4,4"}, "--dymDims a:2,3;b:2,1"),
        ({"input_shape": "a:1~4,3;b:1~4,1"}, "--dymShape a:2,3;b:2,1 --outputSize 24,8"),
    ],
)
def test_files_are_batched_in_natural_order(bench, form, flags, choice):
    compiled(**flags)
    text = bench(f"-i a,b -o out --output_dir r --outfmt {form} --loop 2 {choice}")
    summary = json.loads(Path("out/r_summary.json").read_text())
    assert len(os.listdir("out/r")) == 10
    for index, number in enumerate([1, 2, 3, 9, 10]):
        files = summary["filesinfo"][str(index)]
        assert files["infiles"] == [f"a/img{number}.x.bin", f"b/{number}.npy"]
        assert files["outfiles"] == [f"out/r/img{number}_{i}.{form.lower()}" for i in (0, 1)]
        found = READERS[form](files["outfiles"][0])
        assert found.ravel().tolist() == [number**2, number / 2, -number]
    times = summary["npu_compute_time_list"]
    assert len(times) == summary["NPU_compute_time"]["count"] == 6
    assert summary["throughput"] == pytest.approx(2000 / np.mean(times))
    (line,) = (line for line in text.splitlines() if "throughput" in line)
    assert float(line.split()[-1]) == summary["throughput"]
    assert "H2D" not in text


def test_text_has_a_line_for_each_row(bench):
    compiled(input_shape="a:2,3;b:2,1")
    text = bench("-o out --output_dirname r --outfmt TXT --display_all_summary YES")
    assert Path("out/r/pure_infer_data_0.txt").read_text() == ("0.000000 " * 3 + "\n") * 2
    assert Path("out/r/pure_infer_data_1.txt").read_text() == "0 \n0 \n"
    assert "[INFO] H2D_latency (ms): min = " in text


def test_random_data_does_not_overflow(bench):
    cann_atc.compile(model("(float[1,64] x) => (float[1,64] y) { y = Mul(x, x) }"), "m")
    bench("-o out --output_dirname r --pure_data_type random")
    assert 0.2 < np.fromfile("out/r/pure_infer_data_0.bin", np.float32).mean() < 0.5


def test_each_npy_may_choose_its_shape(bench):
    compiled("(float[1,N] x) => (float[1,N] y) { y = Neg(x) }", input_shape="x:1,1~9")
    for width in 2, 7:
        np.save(f"x{width}.npy", np.ones((width, 1), np.float32).T)
    bench("-i x2.npy,x7.npy -o out --output_dirname r --outfmt NPY --auto_set_dymshape_mode 1")
    assert np.load("out/r/x7_0.npy").tolist() == [[-1] * 7]
    assert "has no shape" in bench("-i a --auto_set_dymshape_mode 1", 1)


def test_devices_share_the_files(bench):
    compiled(input_shape="a:1,3;b:1,1")
    command = [
        sys.executable,
        "-m",
        "ais_bench",
        *["-m", "m.om", "-i", "a,b", "-o", ".", "--output_d", "r", "-d", "0,1"],
    ]
    environment = {**os.environ, "SOFT_NPU_DEVICE_COUNT": "2"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert [len(os.listdir(f"r/device{number}")) for number in (0, 1)] == [4, 6]
    assert "summary throughput" in done.stdout and "100%" in done.stderr


@pytest.mark.parametrize(
    ("damage", "flags", "message"),
    [
        ("", "-i a --dymBatch 2", "one folder for each input"),
        ("", "-i a,missing --dymBatch 2", "no file or folder missing"),
        ("", "-i a,b", "fix it with --dymBatch"),
        ("", "-i a,b --dymBatch 3", "--dymBatch: 3 is none of the gears 1; 2"),
        ("", "--dymHW 2,2", "gears for batch sizes"),
        ("", "--dymBatch 2 --outputSize 8,8", "takes 24 bytes, but has 8"),
        ("", "-i a,b --dymBatch 2 --output_batchsize_axis 1", "does not split among 2 files"),
        ("rm b/9.npy", "-i a,b --dymBatch 2", "a has 5 files, but b has 4"),
        ("echo >> a/img9.x.bin", "-i a,b --dymBatch 2", "a/img9.x.bin has 13 bytes"),
        ("echo text > b/9.npy", "-i a,b --dymBatch 2", "b/9.npy is not an .npy file"),
        ("mv a/img9.x.bin a/img1.y.bin", "-i a,b --dymBatch 2", "would overwrite"),
        ("rm m.om", "", "cannot load m.om"),
    ],
)
def test_a_fault_is_named_before_anything_is_written(bench, damage, flags, message):
    compiled(dynamic_batch_size="1,2")
    subprocess.run(damage, shell=True, check=True)
    assert message in bench(f"{flags} -o out", 1)
    assert not list(Path().glob("out/**/*.*"))


def test_a_result_never_replaces_an_input(bench):
    compiled("(float[1] x) => (float[1] y) { y = Neg(x) }")
    for name in "x", "x_0":
        np.float32([1]).tofile(f"a/{name}.bin")
    assert "it is an input" in bench("-i a/x.bin,a/x_0.bin -o . --output_dirname a", 1)
    assert np.fromfile("a/x_0.bin", np.float32) == 1


@pytest.mark.parametrize("flags", ["--dump 1", "--output_dirname r", "--loop 0", "--debug maybe"])
def test_bad_usage(bench, flags, capsys):
    with pytest.raises(SystemExit, match="2"):
        bench(flags)
    assert flags.split()[0] in capsys.readouterr().err.splitlines()[-1]


def test_a_session_takes_bytes_at_the_shape_that_is_set():
    session = InferSession(0, compiled(dynamic_batch_size="1,2,4"))
    a, b = np.float32([[1, 2, 3], [4, 5, 6]]), np.int32([[2], [-1]])
    feeds = [np.frombuffer(each.tobytes(), np.uint8) for each in (a, b)]
    session.set_dynamic_batchsize(2)
    assert [(port.size, port.realsize) for port in session.get_inputs()] == [(48, 24), (16, 8)]
    assert np.array_equal(session.run(feeds, out_array=True)[0], a * b)
    with pytest.raises(RuntimeError, match="'a' takes 24 bytes"):
        session.run([a[:1], b[:1]])
    with pytest.raises(RuntimeError, match="'a' is int32, but must be float32"):
        session.run([a.astype(np.int32), b])
    assert np.array_equal(session.infer([a[:1], b[:1]], "dymbatch")[1], -b[:1])


def test_aclruntime():
    options = aclruntime.session_options()
    options.loop = 3
    session = aclruntime.InferenceSession(compiled(input_shape="a:1,3;b:1,1"), 0, options)
    arrays = np.ones((1, 3), np.float32), np.int32([[7]])
    tensors = list(map(aclruntime.Tensor, arrays))
    tensors[1].to_device(0)
    arrays[1][:] = 0
    (z,) = session.run([session.get_outputs()[1].name], tensors)
    z.to_host()
    assert (z.shape, z.dtype, np.array(z).tolist()) == ([1, 1], aclruntime.dtype.int32, [[-7]])
    assert len(session.sumary().exec_time_list) == 3
    with pytest.raises(RuntimeError, match="no output 'q'"):
        session.run(["q"], tensors)
