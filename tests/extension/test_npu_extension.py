"""Extensions with a builder of their own, which look beside `torch_npu.__file__`."""

import subprocess
from pathlib import Path

import pytest
import setuptools
import torch
import torch_npu
from torch.utils.cpp_extension import BuildExtension
from torch_npu.utils.cpp_extension import NpuExtension

from cann_toolkit import _jit
from cann_toolkit._jit._compile import compile_flags
from cann_toolkit._jit._tools import find_compiler

PACKAGE = Path(torch_npu.__file__).parent
pytestmark = pytest.mark.thorough


@pytest.fixture(scope="module")
def extension(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own_builder")
    module = NpuExtension(
        "own_builder",
        [str(Path(__file__).parent / "own_builder/extension.cpp")],
        include_dirs=[str(PACKAGE / "include/third_party/op-plugin")],
        extra_compile_args=["-O0", "-g0"],
    )
    distribution = setuptools.Distribution({"ext_modules": [module]})
    command = BuildExtension.with_options(use_ninja=False)(distribution)
    command.build_lib = command.build_temp = str(folder)
    command.ensure_finalized()
    command.run()
    torch.ops.load_library(next(folder.glob("*.so")))
    return torch.ops.own_builder


@pytest.mark.parametrize("name", ["by_macro", "by_phases"])
def test_it_calls_an_operator(extension, name):
    x = torch.randn(5, 12)[1:, 2:]
    want = torch.nn.functional.silu(x[:, :5]) * x[:, 5:]
    torch.testing.assert_close(getattr(extension, name)(x.npu()).cpu(), want)
    with pytest.raises(RuntimeError, match="has dtype int32"):
        getattr(extension, name)(x.int().npu())


def test_its_events_order_streams(extension):
    x = torch.arange(4, device="npu") + 1
    assert extension.copy_on_a_side_stream(x, True).tolist() == [1, 2, 3, 4]


def test_it_reads_the_switches_of_torch_npu(extension, monkeypatch):
    assert not extension.allows_hf32()
    monkeypatch.setattr(torch.npu.matmul, "allow_hf32", True)
    assert extension.allows_hf32()


def test_the_headers_need_only_the_top_folder(tmp_path):
    headers = sorted((PACKAGE / "include").glob("torch_npu/**/*.h"))
    assert len(headers) > 10
    source = tmp_path / "all.cpp"
    source.write_text("".join(f'#include "{header}"\n' for header in headers))
    flags = compile_flags(_jit.against_torch(_jit.BuildSpec("all", (), (PACKAGE / "include",))))
    subprocess.run([*find_compiler().command, *flags, "-fsyntax-only", source], check=True)
