import os
import signal

import pytest

HOLD = 'touch "$ROOT/compiling"; while [ -e "$ROOT/hold" ]; do sleep 0.02; done'
# Leaves a file when this process is about to wait for the lock.
ANNOUNCE = """
import os
def announce(event, arguments):
    if event == "fcntl.flock":
        (here.parent / os.environ["RANK"]).touch()
sys.addaudithook(announce)
"""
FORBID_EFFECTS = """
import os
def forbid(event, arguments):
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if writes or event.startswith(("subprocess", "fcntl", "os.mkdir", "os.rename", "os.remove")):
        os._exit(1)
sys.dont_write_bytecode = True
sys.addaudithook(forbid)
"""


def test_a_build_prints_one_line_and_a_hit_none(project):
    assert project.start().communicate() == (
        "1\n",
        "cann_ops_nn: building tiny; this happens once\n",
    )
    assert project.start().communicate() == ("1\n", "")


def test_a_hit_takes_no_lock_writes_nothing_and_starts_no_process(project):
    project.value()
    assert project.value(FORBID_EFFECTS) == 1


def test_a_cache_can_move(project):
    project.value()
    project.cache = project.cache.rename(project.root / "moved cache")
    project.sources = project.sources.rename(project.root / "moved sources")
    assert (project.value(), project.compilations()) == (1, 1)


@pytest.mark.parametrize("moment", ["*-c*.cpp*", "*-shared*"], ids=["compiling", "linking"])
@pytest.mark.parametrize("kill", [os.kill, os.killpg], ids=["python", "everything"])
def test_a_killed_build_does_not_block_or_mislead(project, moment, kill):
    hold = f'[ -e "$ROOT/compiling" ] || {{ echo half > library.so; {HOLD}; }}'
    project.set_compiler(f'case "$*" in {moment}) {hold};; esac')
    (project.root / "hold").touch()
    try:
        victim = project.start()
        project.wait_for("compiling")
        kill(victim.pid, signal.SIGKILL)
        victim.communicate()
        assert project.value() == 1  # While the first compiler is still running.
    finally:
        (project.root / "hold").unlink()
    assert project.value() == 1
    assert not list(project.cache.rglob("scratch-*"))


def start_together(project):
    project.set_compiler(HOLD)
    (project.root / "hold").touch()
    try:
        ranks = [project.start(ANNOUNCE, RANK=rank) for rank in "0123"]
        project.wait_for(*"0123")
    finally:
        (project.root / "hold").unlink()
    return [rank.communicate(timeout=120) for rank in ranks]


def test_ranks_compile_once(project):
    assert [out for out, _ in start_together(project)] == ["1\n"] * 4
    assert project.compilations() == 1


def test_every_rank_sees_the_compilers_message_and_a_later_process_tries_again(project):
    (project.sources / "include/value.h").write_text("#define VALUE no_such_name\n")
    assert all("no_such_name" in error for _, error in start_together(project))
    assert project.compilations() == 1
    assert "no_such_name" in project.failure()
    assert project.compilations() == 2


def test_a_source_edited_during_its_build_does_not_poison_the_old_key(project):
    header = project.sources / "include/value.h"
    edit = "echo '#define VALUE 2' > \"$ROOT/sources/include/value.h\""
    project.set_compiler(f'[ -e "$ROOT/edited" ] || {{ touch "$ROOT/edited"; {edit}; }}')
    assert project.value() == 2
    header.write_text("#define VALUE 1\n")
    assert project.value() == 1


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:5000], lambda data: data[:-1] + b"\1"]
)
def test_a_damaged_library_is_rebuilt(project, damage):
    project.value()
    (library,) = project.cache.rglob("*.so")
    library.write_bytes(damage(library.read_bytes()))
    assert (project.value(), project.compilations()) == (1, 2)


def test_another_compiler_rebuilds_and_none_uses_the_entry(project):
    project.value()
    project.set_compiler(": another version")
    assert (project.value(), project.compilations()) == (1, 2)
    assert project.value(CXX="", PATH="") == 1


@pytest.mark.parametrize("variables", [{"CXX": "no-such-c++"}, {"CXX": "", "PATH": ""}])
def test_a_missing_compiler_is_named(project, variables):
    assert "no C++ compiler was found" in project.failure(**variables)


def test_ninja_is_found_without_activating_the_environment(project):
    pytest.importorskip("ninja")
    assert project.value(PATH="/nowhere") == 1


def test_max_jobs_is_obeyed(project):
    for index in range(3):
        (project.sources / f"more{index}.cpp").touch()
    project.set_compiler('mkdir "$ROOT/busy" || exit 1; sleep 0.1; rmdir "$ROOT/busy"')
    assert project.value(MAX_JOBS="1") == 1


def test_bad_max_jobs_is_named(project):
    assert "MAX_JOBS is 'many'" in project.failure(MAX_JOBS="many")


def test_a_full_disk_is_named(project):
    project.set_compiler("echo 'fatal error: No space left on device' >&2; exit 1")
    assert "No space left on device. Set TORCH_EXTENSIONS_DIR" in project.failure()


def test_a_home_that_cannot_be_written_is_named(project):
    message = project.failure(HOME="/dev/null", TORCH_EXTENSIONS_DIR="", XDG_CACHE_HOME="")
    assert "cannot write to the build cache /dev/null/.cache" in message
    assert "Set TORCH_EXTENSIONS_DIR" in message
