"""Our C++ against the headers of the real torch-npu wheel, which cannot run without a card."""

import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch

from cann_ops_nn import _bridge
from cann_toolkit import _jit, _paths
from cann_toolkit._folders import find_folders
from cann_toolkit._jit._compile import compile_flags
from cann_toolkit._jit._tools import find_compiler, max_jobs

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.full


def test_wrappers_and_the_bridge_compile(tmp_path):
    release = ".".join(torch.__version__.split(".")[:2])
    download = ["download", "--quiet", "--no-deps", f"torch-npu=={release}.*", "-d", tmp_path]
    subprocess.run([sys.executable, "-m", "pip", *download], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path, [name for name in wheel.namelist() if "/include/" in name])
    real = tmp_path / "torch_npu/include"
    folders = [folder for folder in find_folders(ROOT) if not folder.stands_in_for_torch_npu]
    for folder in folders:
        (tmp_path / "aclnnop").mkdir(exist_ok=True)
        for header in folder.path.glob("op_api/aclnn_*.h"):
            (tmp_path / "aclnnop" / header.name).write_bytes(header.read_bytes())
    # The wheel has CANN's acl/ headers; ours supply only what it lacks.
    system = (real, real / "third_party/acl/inc", tmp_path, _paths.home() / "include")
    spec = _jit.BuildSpec("check", (), (ROOT / "cann_ops_nn/common",), system_include_dirs=system)
    command = [*find_compiler().command, *compile_flags(_jit.against_torch(spec)), "-fsyntax-only"]
    sources = [*_bridge.spec().sources, *(p for f in folders for p in f.python.glob("csrc/*.cpp"))]

    def errors_in(source):
        result = subprocess.run([*command, source], capture_output=True, text=True)
        return result.stderr if result.returncode else ""

    with ThreadPoolExecutor(max_jobs()) as pool:
        assert not "".join(pool.map(errors_in, sources))
