"""ACLNN_CMD, seen from inside an operator library."""

import ast
import ctypes
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import torch

from cann_ops_nn import _platform
from cann_ops_nn.op_builder import OpBuilder
from cann_toolkit import _jit, _paths
from cann_toolkit._jit._compile import compile_flags
from cann_toolkit._jit._tools import find_compiler

PROBE = Path(__file__).parent / "probe"


class ProbeBuilder(OpBuilder):
    def sources(self):
        return [str(PROBE / "wrapper.cpp"), str(PROBE / "second_file.cpp")]

    def schema(self):
        return [
            "probe(Tensor x, Tensor? optional=None, Tensor[]? list=None, Scalar? scalar=None, "
            "int[]? integers=None, *, str text='', int code=-1, bool from_cpu=False) -> Tensor",
            "probe.absent(Tensor x) -> Tensor",
            "probe.hifloat4(Tensor x) -> Tensor",
        ]

    def register_meta(self):
        pass


@pytest.fixture(scope="module")
def builder(tmp_path_factory):
    vendor = tmp_path_factory.mktemp("vendor")
    (vendor / "op_api/lib").mkdir(parents=True)
    library = _jit.BuildSpec(
        "probe_library",
        (PROBE / "library.cpp",),
        (_paths.home() / "include",),
        ld_flags=(*_platform.link_flags(), "-lsoft_npu_core"),
    )
    shutil.copy(_jit.ensure_built(library), vendor / "op_api/lib/libcust_opapi.so")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ASCEND_CUSTOM_OPP_PATH", str(vendor))
        builder = ProbeBuilder("probe")
        builder._ensure_initialized()
        yield builder


@pytest.fixture
def probe(builder):
    return torch.ops.cann_ops_nn.probe


def seen(probe, *args, **kwargs):
    with pytest.raises(RuntimeError, match="aclnnProbeGetWorkspaceSize returned 161002") as error:
        probe(*args, **kwargs)
    return ast.literal_eval(re.match("{.*}", str(error.value))[0])


def npu(*shape, dtype=torch.float32, device="npu"):
    return torch.zeros(shape, dtype=dtype, device=device)


def view_of(report):
    return [report[key] for key in ("shape", "strides", "offset", "storage", "type")]


def test_a_view_is_described_from_the_start_of_its_storage(probe):
    report = seen(probe, npu(4, 6, dtype=torch.bfloat16)[1:, ::2].t(), text="words")
    assert view_of(report) == [[3, 3], [2, 6], 6, [24], 27]
    assert (report["text"], report["dtype"], report["number"]) == ("words", 27, 0.5)


def test_absent_arguments_are_null(probe):
    x = npu(2)
    assert seen(probe, x)["present"] == [0, 0, 0, 0, 1]
    assert seen(probe, x, x, [x, x], 1.5, [])["present"] == [1, 1, 1, 1, 1]


def test_four_bit_values_are_counted_singly(probe):
    x = npu(3, 4, 5, dtype=torch.uint8)[1:]
    assert view_of(seen(probe, x, code=296)) == [[2, 4, 10], [40, 10, 1], 40, [120], 40]
    assert view_of(seen(probe, x.mT, code=285)) == [[2, 10, 4], [40, 1, 10], 40, [120], 29]
    assert view_of(seen(probe, x.int(), code=285))[:2] == [[2, 4, 40], [160, 40, 1]]
    with pytest.raises(RuntimeError, match="one of the last two must be 1"):
        probe(x[..., ::2], code=296)


@pytest.mark.parametrize(("code", "acl"), [(24, 36), (torch.float8_e5m2, 35), (290, 34), (1, 2)])
def test_dtype_codes(probe, code, acl):
    assert seen(probe, npu(2, dtype=torch.uint8), code=code)["type"] == acl


@pytest.mark.parametrize(
    ("code", "message"), [(36, "is 36"), (300, "is 300"), (2**40, "code is"), (6, "cannot hold")]
)
def test_bad_dtype_codes(probe, code, message):
    with pytest.raises(RuntimeError, match=message):
        probe(npu(2, dtype=torch.uint8), code=code)


def test_a_wrapper_may_name_hifloat4_but_not_pass_it(probe):
    with pytest.raises(RuntimeError, match="packed is HiFloat4, which is not implemented"):
        probe.hifloat4(npu(2, dtype=torch.uint8))


def test_the_deterministic_flag_is_copied_on_each_call(probe):
    try:
        for flag in False, True, False:
            torch.use_deterministic_algorithms(flag)
            assert seen(probe, npu(1))["deterministic"] == flag
    finally:
        torch.use_deterministic_algorithms(False)


def test_it_runs_on_the_first_tensors_device(probe):
    assert seen(probe, npu(1, device="npu:2"))["device"] == 2
    assert torch.npu.current_device() == 0


def test_a_tensor_on_another_device_is_named(probe):
    with pytest.raises(RuntimeError, match="aclnnProbe: other is on cpu"):
        probe(npu(1), from_cpu=True)
    with pytest.raises(
        RuntimeError, match="probe: list is on npu:1, but must be on the device of x"
    ):
        probe(npu(1), None, [npu(1), npu(1, device="npu:1")])


def test_the_workspace_is_taken_and_freed(probe):
    x = npu(1)
    before = torch.npu.memory_allocated()
    torch.npu.reset_peak_memory_stats()
    probe(x, text="succeed")
    assert torch.npu.max_memory_allocated() >= before + 2**20
    assert torch.npu.memory_allocated() <= before


def test_an_error_leaks_no_descriptor(probe):
    x = npu(1)
    handle, offset = ctypes.c_void_p(seen(probe, x, x, [x])["address"]), ctypes.c_int64()
    descriptors = ctypes.CDLL(str(_paths.library("nnopbase")))
    assert descriptors.aclGetViewOffset(handle, ctypes.byref(offset)) == 161002  # Destroyed.


def test_a_symbol_that_no_library_has_lists_the_search(probe):
    with pytest.raises(RuntimeError, match="no library has aclnnAbsent") as error:
        probe.absent(npu(1))
    assert os.environ["ASCEND_CUSTOM_OPP_PATH"] in str(error.value)
    assert str(_paths.library("opapi_nn")) in str(error.value)


def test_load_returns_the_functions_and_initialising_twice_is_harmless(builder):
    ProbeBuilder("probe")._ensure_initialized()
    assert builder.load().probe(npu(1), None, None, None, None, "succeed").shape == ()


def test_types_that_differ_from_the_header_do_not_compile(builder, tmp_path):
    wrong = ["x, x, x, 1.0f, x", "x, x, x, 1, x", "x, x, 1.0, x", "x, x, x.sizes(), 1.0, x"]
    calls = [f"ACLNN_CMD(aclnnSwigluGroup, {call});" for call in ["x, x, x, 1.0, x", *wrong]]
    source = tmp_path / "wrong.cpp"
    source.write_text(
        '#include "aclnn_common.h"\n#include "aclnnop/aclnn_swiglu_group.h"\n'
        "void f(const at::Tensor& x) {\n" + "\n".join(calls) + "\n}\n"
    )
    command = [*find_compiler().command, *compile_flags(builder._spec()), "-fsyntax-only", source]
    messages = subprocess.run(command, capture_output=True, text=True).stderr
    errors = [line for line in messages.splitlines() if " error: " in line]
    assert ["types do not match" in line for line in errors] == [True] * len(wrong)
    assert "wrong.cpp:4:" not in messages
