"""The order in which libraries are searched."""

import shutil
import subprocess

import pytest

from cann_ops_nn import _symbols
from cann_toolkit import _paths

PHASES = ("aclnnSwigluGroupGetWorkspaceSize", "aclnnSwigluGroup")
OURS = _paths.library("opapi_nn")


@pytest.fixture
def vendor(tmp_path, monkeypatch):
    for name in "ASCEND_CUSTOM_OPP_PATH", "LD_LIBRARY_PATH", "ASCEND_OPP_PATH":
        monkeypatch.delenv(name, raising=False)

    def make(name, symbols=PHASES, flags=()):
        library = tmp_path / name / "op_api/lib/libcust_opapi.so"
        library.parent.mkdir(parents=True)
        source = "".join(f'extern "C" int {symbol}() {{ return 99; }}\n' for symbol in symbols)
        command = ["c++", "-shared", "-fPIC", "-xc++", "-", "-o", library, *flags]
        subprocess.run(command, input=source, text=True, check=True)
        return library

    return make


def answering():
    return _symbols.find(*PHASES).library


def test_order(vendor, monkeypatch):
    first, second, third = map(vendor, "abc")
    assert answering() == OURS
    monkeypatch.setenv("LD_LIBRARY_PATH", f":/absent:{third.parent}")
    assert answering() == third
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", f"{first.parents[2]}::{second.parents[2]}")
    assert answering() == first


def test_opp_vendors_adds_symbols_and_headers_but_overrides_nothing(vendor, monkeypatch, tmp_path):
    library = vendor("opp/vendors/v_nn", [*PHASES, "aclnnNew"])
    (library.parents[1] / "include").mkdir()
    monkeypatch.setenv("ASCEND_HOME_PATH", str(tmp_path))
    assert (answering(), _symbols.find("aclnnNew").library) == (OURS, library)
    assert _symbols.installed_include_dirs() == [library.parents[1] / "include"]


def test_both_phases_come_from_one_library(vendor, monkeypatch):
    # dlsym would find the second phase in this library's dependency.
    links_ours = [
        f"-L{OURS.parent}",
        "-Wl,--no-as-needed",
        "-lopapi_nn",
        f"-Wl,-rpath,{OURS.parent}",
    ]
    monkeypatch.setenv("LD_LIBRARY_PATH", str(vendor("half", PHASES[:1], links_ours).parent))
    with pytest.warns(UserWarning, match="lacks aclnnSwigluGroup$"):
        assert answering() == OURS


def test_a_library_that_does_not_load_is_reported(vendor, monkeypatch):
    library = vendor("broken")
    shutil.copy(__file__, library)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(library.parent))
    with pytest.warns(UserWarning, match="invalid ELF header"):
        assert answering() == OURS
    with pytest.warns(UserWarning), pytest.raises(LookupError, match="invalid ELF header"):
        _symbols.find("aclnnAbsent")


def test_a_library_for_another_interface_version_is_refused(vendor, monkeypatch):
    library = vendor("future", [*PHASES, "softNpuKernelAbiVersion"])
    monkeypatch.setenv("LD_LIBRARY_PATH", str(library.parent))
    with pytest.warns(UserWarning, match="built for version 99"):
        assert answering() == OURS
