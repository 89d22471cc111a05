"""Which files make up an operator, and the folders that the project itself offers."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from cann_ascendc._operators.cmake_lists import KernelOptions, kernel_options
from cann_ascendc._operators.folder import Folder


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.mark.parametrize(
    ("arch", "chosen"),
    [(2201, ["helper", "op_def", "called", "old"]), (3510, ["helper", "op_def", "called", "new"])],
)
def test_the_host_has_its_dependencies_and_its_own_chips_tiling(tmp_path, arch, chosen):
    write(
        tmp_path,
        {
            "cat/op/CMakeLists.txt": "set(NEEDS shared absent)\n"
            "add_modules_sources(DEPENDENCIES ${NEEDS})",
            "cat/op/op_host/op_def.cpp": "",
            "cat/op/op_host/op_api/by_hand.cpp": "",
            "cat/op/op_host/arch20/called.cpp": "// Has no IMPL_OP_OPTILING.",
            "cat/op/op_host/arch22/old.cpp": "IMPL_OP_OPTILING(Op)",
            "cat/op/op_host/arch35/new.cpp": "IMPL_OP_OPTILING(Op)",
            "cat/shared/op_host/helper.cpp": "",
            "cat/shared/op_host/templated.cpp": '#include "atvoss/elewise/elewise_tiling.h"',
            "cat/shared/op_host/shared_def.cpp": "",
        },
    )
    assert [path.stem for path in Folder(tmp_path / "cat/op").host_sources(arch)] == chosen


def test_a_kernel_reaches_other_kernels_as_if_they_lay_side_by_side(tmp_path):
    files = {
        "cat/op/op_kernel/op.cpp": '#include "../far/a.h"\n// #include "../unused/c.h"',
        "other/far/op_kernel/a.h": '#include "../inc/b.h"',
        "common/inc/op_kernel/b.h": "",
    }
    write(tmp_path, {**files, "cat/unused/op_kernel/c.h": ""})
    paths = [tmp_path / name for name in files]
    reached, links = Folder(tmp_path / "cat/op").kernel_files(paths[:1])
    assert reached == paths
    assert links == {"far": paths[1].parent, "inc": paths[2].parent}


def test_kernel_options_are_those_of_the_chip(tmp_path):
    text = """add_kernel_sources(COMPUTE_UNITS ascend910b)  # AUTO_SYNC false
    add_kernel_sources(KERNEL_SRC arch35/op.cpp COMPUTE_UNITS ascend950
        AUTO_SYNC false OPTIONS -Werror -DWIDE=1)"""
    write(tmp_path, {"op_kernel/CMakeLists.txt": text})
    assert kernel_options(tmp_path, "ascend910b") == KernelOptions()
    assert kernel_options(tmp_path, "ascend950") == KernelOptions(
        "arch35/op.cpp", False, ("-DWIDE=1",)
    )


def test_the_example_matches_torch(capsys):
    runpy.run_path(Path(__file__).parents[2] / "examples/row_softmax/run.py", run_name="__main__")
    assert "row_softmax is within" in capsys.readouterr().out


@pytest.mark.thorough
def test_a_new_folder_passes_its_own_test(scaffold):
    result = subprocess.run(
        [sys.executable, "-m", "pytest", scaffold], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout
