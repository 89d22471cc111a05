from pathlib import Path

import pytest

import cann_ops_nn
from cann_cli import _new


@pytest.fixture(scope="session")
def probe():
    return cann_ops_nn.load_operator(Path(__file__).parent / "probe")


@pytest.fixture
def scaffold(tmp_path, monkeypatch):
    """What `cann-ops-nn new --ascend-c` writes."""
    monkeypatch.chdir(tmp_path)
    _new.run("mine/scale", ascend_c=True)
    return tmp_path / "mine/scale"
