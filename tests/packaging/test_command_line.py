"""`cann-ops-nn`. test_wheels.py runs `new`, `build` and `status` in earnest."""

import subprocess
import sys

import pytest

from cann_cli._main import main

PROGRAM = """
#include "acl/acl.h"
#include "aclnnop/aclnn_swiglu_group.h"
int main() {
  uint64_t size;
  aclOpExecutor* executor;
  return aclnnSwigluGroupGetWorkspaceSize(0, 0, 0, -1, 0, &size, &executor) != 161001;
}
"""


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_EXTENSIONS_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def command(*words, before=""):
    code = f"import sys; {before}\nfrom cann_cli._main import main; sys.exit(main())"
    return subprocess.run([sys.executable, "-c", code, *words], capture_output=True, text=True)


@pytest.mark.parametrize("name", ["doctor", "env", "clear-cache"])
def test_these_import_no_torch_and_compile_nothing(cache, name):
    check = "import atexit, os; atexit.register(lambda: 'torch' in sys.modules and os._exit(9))"
    result = command(name, before=check)
    assert result.returncode == 0, result.stdout
    assert not cache.exists()


def test_status_compiles_nothing(cache):
    assert "the npu device: not built" in command("status").stdout
    assert not cache.exists()


@pytest.mark.parametrize(
    ("variable", "value", "expected"),
    [
        ("CXX", "no-such-c++", "FAIL  compiler: no C++ compiler was found"),
        ("CXX", "false", "or set CXX to one"),
        ("CXX", "c++ -U__GNUC__ -D__GNUC__=8 -w", "is too old"),
        ("MAX_JOBS", "-1", "MAX_JOBS is '-1'"),
        ("TORCH_EXTENSIONS_DIR", "/dev/null/cache", "Set TORCH_EXTENSIONS_DIR"),
    ],
)
def test_doctor_says_how_to_mend(monkeypatch, capsys, variable, value, expected):
    monkeypatch.setenv(variable, value)
    assert main(["doctor"]) == 1
    assert expected in capsys.readouterr().out


def test_clear_cache_leaves_other_extensions(cache):
    for path in cache / "cann_ops_nn/f-0123/a.so", cache / "py311_cpu/other/b.so":
        path.parent.mkdir(parents=True)
        path.touch()
    assert main(["clear-cache"]) == 0
    assert [path.name for path in cache.rglob("*.so")] == ["b.so"]


@pytest.mark.parametrize("install", [False, True])
def test_a_c_program_builds_and_runs_with_env(tmp_path, capsys, install):
    prefix = tmp_path / "it's Ascend"
    for _ in range(2):
        assert main(["env", *(["--install", str(prefix)] if install else [])]) == 0
    (tmp_path / "main.cpp").write_text(PROGRAM)
    script = (
        capsys.readouterr().out + 'H=$ASCEND_HOME_PATH; ${CXX:-c++} main.cpp -I"$H/include" '
        '-L"$H/lib64" -lopapi_nn -lopapi_math -lascendcl -lnnopbase && ./a.out'
    )
    subprocess.run(["bash", "-euc", script], cwd=tmp_path, check=True)
    assert (prefix / "opp/vendors").is_dir() == install


@pytest.mark.parametrize(
    "flags",
    [
        "-Iruntime/include -Lruntime/lib64/stub -lascendcl",
        "-Iinclude -Ldevlib -lacl_rt -lacl_mdl",
    ],
)
def test_a_prefix_has_the_paths_that_samples_name(tmp_path, capsys, flags):
    assert main(["env", "--install", str(tmp_path)]) == 0
    (tmp_path / "main.cpp").write_text(
        '#include "acl/acl.h"\n'
        'int main() { ACL_APP_LOG(ACL_INFO, "%d", 1); ACL_APP_LOG(ACL_ERROR, "x");\n'
        "  return aclInit(nullptr) || !aclmdlCreateDesc(); }"
    )
    script = capsys.readouterr().out + (
        f'(cd "$ASCEND_HOME_PATH" && ${{CXX:-c++}} "$0/main.cpp" -o "$0/main" {flags}) && "$0/main"'
    )
    assert subprocess.check_output(["bash", "-euc", script, tmp_path]) == b""


@pytest.mark.parametrize(
    "real",
    [
        "ascend-toolkit/set_env.sh",
        "ascend-toolkit/latest/lib64/libascendcl.so",
        "ascend-toolkit/latest/runtime/lib64/libascendcl.so",
        "ascend-toolkit/8.0/version.cfg",
        "cann-9.1.0/set_env.sh",
        "opp/version.info",
    ],
)
def test_env_never_installs_over_a_real_cann(tmp_path, capsys, real):
    (tmp_path / real).parent.mkdir(parents=True)
    (tmp_path / real).write_text("real")
    before = sorted(tmp_path.rglob("*"))
    assert main(["env", "--install", str(tmp_path)]) == 1
    assert "real CANN" in capsys.readouterr().err
    assert sorted(tmp_path.rglob("*")) == before
    assert (tmp_path / real).read_text() == "real"


@pytest.mark.parametrize(
    "folder", ["op", "a/b/c", "../op", "/op", "a/My-Op", "a/class", "a/ops", "tests/op", "a/taken"]
)
def test_new_refuses_a_bad_name(tmp_path, monkeypatch, capsys, folder):
    (tmp_path / "a/taken").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    assert main(["new", folder]) == 1
    assert "error: " in capsys.readouterr().err
    assert len(list(tmp_path.rglob("*"))) == 2
