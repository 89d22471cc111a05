"""Ctrl-C during a build: from a terminal, which signals every process, or a notebook, only one."""

import os
import signal
import time
from pathlib import Path

import pytest

SEVERAL = """
import dataclasses
from cann_toolkit._jit import ensure_all_built
ensure_all_built([spec, *(dataclasses.replace(spec, name=f"other{i}") for i in range(5))])
"""
# It outlasts any test, unless it is stopped.
ENDLESS = 'echo $$ >> "$ROOT/compilers"; touch "$ROOT/compiling"; exec sleep 600'


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def interrupt(process, send):
    send(process.pid, signal.SIGINT)
    try:
        assert "KeyboardInterrupt" in process.communicate(timeout=60)[1]
    finally:
        process.kill()
    assert process.returncode == -signal.SIGINT


@pytest.fixture
def compilers(project):
    """Gives the compilers that are still running."""
    project.set_compiler(ENDLESS)

    def running():
        return list(filter(is_running, (project.root / "compilers").read_text().split()))

    yield running
    for pid in running():
        os.kill(int(pid), signal.SIGKILL)


@pytest.mark.parametrize("before", ["", SEVERAL], ids=["one", "several"])
@pytest.mark.parametrize("send", [os.killpg, os.kill], ids=["terminal", "notebook"])
def test_a_build_stops_and_leaves_nothing(project, compilers, before, send):
    process = project.start(before, MAX_JOBS="2")
    project.wait_for("compiling")
    interrupt(process, send)
    deadline = time.monotonic() + 30
    while compilers():
        assert time.monotonic() < deadline, "a compiler outlived the build"
        time.sleep(0.01)
    assert {path.name for path in project.cache.glob("*/*/*")} == {"lock"}
    project.set_compiler()
    assert project.value() == 1


def test_waiting_for_the_build_of_another_process_stops(project, compilers):
    builder = project.start()
    project.wait_for("compiling")
    announce = "sys.addaudithook(lambda e, _: e == 'fcntl.flock' and (here.parent / 'w').touch())"
    waiter = project.start(announce + SEVERAL, MAX_JOBS="1")
    project.wait_for("w")
    try:
        interrupt(waiter, os.killpg)
        assert len(compilers()) == 1
    finally:
        interrupt(builder, os.killpg)
