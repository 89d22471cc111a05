"""A bad tiling, a missing API and a compile error each give a short message with the cause."""

from pathlib import Path

import pytest
import torch

import cann_ops_nn


def line_with(path, text):
    return next(n for n, line in enumerate(path.read_text().splitlines(), 1) if text in line)


def edit(path, old, new):
    """Returns the number of the line."""
    line = line_with(path, old)
    path.write_text(path.read_text().replace(old, new))
    return line


HOST = Path(__file__).resolve().parent / "probe/op_host/probe.cpp"


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"fault": "logged"}, "the tiling failed: limit is inf"),
        ({"fault": "silent"}, "the tiling failed, and gave no reason"),
        ({"fault": "throws"}, "the tiling threw an exception: no way"),
        (
            {"fault": "divides", "factor": 0},
            f"the tiling divides by zero at .*probe.cpp:{line_with(HOST, 'divides')}",
        ),
        (
            {"fault": "null"},
            f"the tiling uses a null pointer at .*probe.cpp:{line_with(HOST, 'null')}",
        ),
        ({"fault": "small buffer"}, "the tiling saves 32 bytes of data to a buffer of 4"),
        ({"fault": "no size"}, "the tiling wrote its data, but did not call"),
        ({"fault": "no blocks"}, "the tiling asks for 0 blocks"),
        ({"fault": "workspace"}, "the tiling asks for a workspace of -1 bytes"),
        ({"factor": 5}, "the tiling key is not valid"),
    ],
)
def test_a_bad_tiling_is_named(probe, keywords, message):
    x = torch.ones(2).npu()
    with pytest.raises(RuntimeError, match=f"^Probe: {message}"):
        probe(x, None, [x], x.clone(), **keywords)


def test_a_key_that_a_card_would_not_build_is_refused(probe):
    x = torch.ones(2).npu()
    with pytest.raises(RuntimeError, match="ASCENDC_TPL_SEL does not list"):
        probe(x, None, [x], x.clone(), factor=4)


def test_a_shape_that_no_tensor_has_is_refused(probe):
    x = torch.ones(2).npu()
    with pytest.raises(RuntimeError, match=r"gives y the shape \[-1\]"):
        probe(x, None, [x], x.clone(), torch.tensor([-1]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("int broken = ;", "broken.cpp:1:14: error: expected"),
        (
            '#include "opdev/op_executor.h"',
            "hand-written aclnn functions (opdev) are not supported",
        ),
        ('#include "graph/types.h"\nint x = ge::DT_BIG;', "the software NPU has no ge::DT_BIG"),
        ("int absent();\nint x = absent();", "undefined reference to `absent()"),
        ("", "op_host/ defines no operator"),
    ],
)
def test_host_code_that_does_not_build_says_why(tmp_path, text, message):
    for part in "op_host", "op_kernel":
        (tmp_path / part).mkdir()
        (tmp_path / part / "broken.cpp").write_text(text + "\n")
    with pytest.raises(RuntimeError) as raised:
        cann_ops_nn.load_operator(tmp_path)
    assert message in str(raised.value)
    assert len(str(raised.value).splitlines()) <= 5


def test_a_folder_without_ascend_c_is_refused(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"has no \.cpp file in op_host/"):
        cann_ops_nn.load_operator(tmp_path)


@pytest.mark.thorough
def test_a_kernel_is_edited_and_loaded_again(scaffold):
    kernel, x = scaffold / "op_kernel/scale.cpp", torch.ones(100).npu()
    line = edit(kernel, "Muls(", "Mulz(")
    with pytest.raises(RuntimeError, match=rf"(?s)scale\.cpp:{line}:.*Mulz") as raised:
        cann_ops_nn.load_operator(scaffold)(x)
    assert len(str(raised.value).splitlines()) <= 5

    edit(kernel, "Mulz(", "Adds(")
    assert cann_ops_nn.load_operator(scaffold)(x, alpha=2.0).tolist() == [3] * 100

    edit(kernel, "inputs.EnQue(in);", "")
    edit(kernel, "in = inputs.DeQue<T>();", "")
    operator = cann_ops_nn.load_operator(scaffold)
    with pytest.raises(RuntimeError, match=rf"(?s)(?=.*unsynchronised).*scale\.cpp:{line}\b"):
        operator(x)

    edit(scaffold / "op_kernel/scale_tiling_data.h", "float alpha", "double alpha")
    with pytest.raises(RuntimeError, match="has changed: load it again"):
        operator(x.half())
