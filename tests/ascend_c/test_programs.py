"""bisheng, and each way of launching a kernel from a program."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cann_ascendc._bisheng import main as bisheng
from cann_ascendc._launches import rewrite_launches
from tests.ascend_c._cases import KERNELS

ARCH = "--npu-arch=dav-2201"
PRINTED = f"{3 * (312 + 0)} {3 * (319 + 7)}\n"
SCRIPTS = Path(sys.executable).parent


def line_of(mark):
    lines = (KERNELS / "scale.h").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(mark))


def build(folder, *arguments):
    program = folder / "program"
    assert bisheng([str(KERNELS / "main.cpp"), ARCH, "-g", "-o", str(program), *arguments]) == 0
    return program


def run(*command, **variables):
    environment = {**os.environ, "PATH": f"{SCRIPTS}:{os.environ['PATH']}", **variables}
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("launch"), "-ltiling_api", "--cce-auto-sync=off")


@pytest.mark.parametrize("threads", ["1", "3"])
def test_cores_meet_on_any_number_of_threads(program, threads):
    done = run(program, OMP_NUM_THREADS=threads)
    assert (done.returncode, done.stdout, done.stderr) == (0, PRINTED, "")


@pytest.mark.skipif(not shutil.which("gdb"), reason="needs gdb")
def test_gdb_stops_on_the_kernels_line(program):
    commands = [
        f"break scale.h:{line_of('BREAK')} if core == 5",
        "run",
        "print *(float*)own.place_.address@2",
    ]
    done = run("gdb", "-nx", "-batch", *(f"-ex={command}" for command in commands), program)
    if "ptrace" in done.stderr:
        pytest.skip("gdb may not trace a process here")
    assert "Muls(own, own, factor, 8);" in done.stdout
    assert "{40, 41}" in done.stdout


def test_an_error_fails_the_next_wait(tmp_path):
    racy = build(tmp_path, "-DRACY")
    done = run(racy)
    assert done.returncode == 3
    assert f"scale.h:{line_of('RACE')}: error: core-race" in done.stderr
    assert run(racy, SOFT_NPU_CHECKS="0").returncode == 0


def test_the_cpu_debuggers_launch(tmp_path):
    assert run(build(tmp_path, "-DWITH_DEBUGGER")).stdout == PRINTED


def test_the_launch_function(tmp_path):
    assert run(build(tmp_path, "-DWITH_FUNCTION", str(KERNELS / "scale.cpp"))).stdout == PRINTED


@pytest.mark.thorough
def test_cmake(tmp_path):
    shutil.copytree(KERNELS, tmp_path, dirs_exist_ok=True)
    shutil.copy(tmp_path / "main.cpp", tmp_path / "main.asc")
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.21)
        find_package(ASC REQUIRED)
        project(demo LANGUAGES ASC CXX)
        add_compile_options($<$<COMPILE_LANGUAGE:ASC>:{ARCH}>)
        add_executable(direct main.asc)
        target_link_libraries(direct PRIVATE tiling_api platform m)
        ascendc_library(kernels SHARED scale.cpp)
        add_executable(function main.cpp)
        target_compile_definitions(function PRIVATE WITH_FUNCTION)
        target_link_libraries(function PRIVATE kernels)
    """)
    script = 'eval "$(cann-ops-nn env)"; cd "$0"; cmake -B build -G Ninja; cmake --build build'
    done = run("bash", "-ec", script, tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    for name in "direct", "function":
        assert run(tmp_path / "build" / name).stdout == PRINTED


def test_a_real_bisheng_wins(tmp_path):
    real = tmp_path / "bisheng"
    real.write_text('#!/bin/sh\necho real "$@"\n')
    real.chmod(0o755)
    done = run("bisheng", "a.asc", PATH=f"{SCRIPTS}:{tmp_path}")
    assert done.stdout == "real a.asc\n"


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ('#include "atvoss/util/dag.h"', "does not have atvoss"),
        ('#include "lib/matmul/matmul.h"', "needs Cube"),
        ("void f() { Mmad(1); }", "Mmad, which needs Cube"),
        ("void f() { vadd(1); }", "the raw intrinsic vadd"),
        ("void f() { AscendC::Frobnicate(); }", "Frobnicate is not declared"),
    ],
)
def test_what_is_missing_is_named(tmp_path, capfd, source, said):
    (tmp_path / "k.asc").write_text(source)
    assert bisheng([str(tmp_path / "k.asc"), ARCH, "-o", str(tmp_path / "k")]) == 1
    assert said in capfd.readouterr().err.splitlines()[-1]
    assert not (tmp_path / "k").exists()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "no input file"),
        (["absent.asc", ARCH], "absent.asc does not exist"),
        (["absent.asc"], "--npu-arch is missing"),
        (["absent.asc", "--npu-arch=sm_90"], "must be one of dav-1001"),
        (["absent.asc", ARCH, "-o"], "-o needs a value"),
    ],
)
def test_a_bad_command_line(capfd, arguments, said):
    assert bisheng(arguments) == 1
    assert said in capfd.readouterr().err


def test_only_launches_are_rewritten():
    others = 'f("k<<<1>>>(x)", R"(")<<<)", \'"\', 1\'000); friend T operator<<<T>(A<B<C>>>(b));'
    assert rewrite_launches(others) == others
    text = rewrite_launches(f"{others}\ncase 1:a::k<B<C>>\n<<<n >> 1,\nnullptr>>>\n(x);")
    assert text.startswith(f'{others}\ncase 1: ::softnpu::launcher("a::k"')
    assert "a::k<B<C>>" in text
    assert text.endswith("n >> 1,\nnullptr)\n(x);")
    assert text.count("\n") == 4
