"""A tiny torch-free library, built by real processes through a compiler that the test can watch."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LOAD = """
import sys
from pathlib import Path
from cann_toolkit._jit import BuildSpec, ensure_built, load_library
here = Path(sys.argv[1])
spec = BuildSpec("tiny", tuple(sorted(here.glob("*.cpp"))), (here / "include",))
{before}
print(load_library(ensure_built(spec)).value())
"""


class Project:
    def __init__(self, root):
        self.root, self.sources, self.cache = root, root / "sources", root / "cache"
        (self.sources / "include").mkdir(parents=True)
        (self.sources / "include/value.h").write_text("#define VALUE 1\n")
        (self.sources / "tiny.cpp").write_text(
            '#include <value.h>\nextern "C" int value() { return VALUE; }\n'
        )
        self.compiler = root / "compiler"
        self.set_compiler()

    def set_compiler(self, before=""):
        """The real one, after these shell commands. Each run is logged."""
        real = shutil.which("c++")
        self.compiler.write_text(
            f"#!/bin/sh\nROOT='{self.root}'\nPATH='{os.environ['PATH']}'\n"
            f'echo "$@" >> "$ROOT/log"\n{before}\nexec {real} "$@"\n'
        )
        self.compiler.chmod(0o755)

    def compilations(self):
        log = self.root / "log"
        return log.read_text().count(" -c ") if log.exists() else 0

    def start(self, before="", **variables):
        settings = {"CXX": self.compiler, "TORCH_EXTENSIONS_DIR": self.cache, **variables}
        return subprocess.Popen(
            [sys.executable, "-c", LOAD.format(before=before), self.sources],
            env={**os.environ, "PYTHONPATH": ROOT, **settings},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def value(self, before="", **variables):
        out, error = self.start(before, **variables).communicate(timeout=120)
        assert out, error
        return int(out)

    def failure(self, before="", **variables):
        out, error = self.start(before, **variables).communicate(timeout=120)
        assert not out
        return error

    def wait_for(self, *names):
        deadline = time.monotonic() + 120
        while not all((self.root / name).exists() for name in names):
            assert time.monotonic() < deadline
            time.sleep(0.01)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "a bé漢 $x:y")
