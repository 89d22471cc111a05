import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import torch
import torch_npu  # noqa: F401

SCRIPTS = Path(__file__).parent / "scripts"


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


@pytest.fixture
def python(tmp_path):
    """Runs code, or a file of scripts/, in a new process with these variables. It must succeed."""

    def run(program, *arguments, **variables):
        is_file = program.endswith(".py")
        command = [str(SCRIPTS / program)] if is_file else ["-c", textwrap.dedent(program)]
        result = subprocess.run(
            [sys.executable, *command, *arguments],
            cwd=tmp_path,
            env={**os.environ, "OMP_NUM_THREADS": "1", **variables},
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result

    return run
