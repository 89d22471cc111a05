"""`cann-ops-nn env`."""

from __future__ import annotations

import os
import shlex
from pathlib import Path

from cann_toolkit import _paths

from ._main import CommandError

_MARK = b"# Written by `cann-ops-nn env --install`: this is the software NPU, not CANN.\n"
# Under `latest/`: the other paths by which CMake files reach the same headers and libraries.
_OTHER_PATHS = {
    "devlib": "lib64",
    "runtime/include": "../include",
    "runtime/lib64/stub": "../../lib64",
}
_LINKS = ("include", "lib64", "opp", *_OTHER_PATHS)
_FOLDERS = ("runtime", "runtime/lib64")
# What a prefix of a real CANN holds, or the folder of one of its versions.
_SIGNS_OF_CANN = (
    "cann",
    "cann-*",
    "nnae",
    "nnrt",
    "set_env.sh",
    "version.*",
    "lib64/libascendcl.so",
)


def run(install: str | None) -> None:
    home = _paths.library("ascendcl").parents[1]
    if install is None:
        print(_exports(home), end="")
    elif not install:
        raise CommandError("--install needs a folder")
    else:
        script = _install(home, Path(os.path.abspath(os.path.expanduser(install))))
        print(f"source {shlex.quote(str(script))}")


def _exports(home: Path) -> str:
    values = {
        "ASCEND_HOME": home,
        "ASCEND_HOME_PATH": home,
        "ASCEND_TOOLKIT_HOME": home,
        "ASCEND_OPP_PATH": home / "opp",
        "ASC_DIR": home / "lib64/cmake/ASC",  # For find_package(ASC).
    }
    lines = [f"export {name}={shlex.quote(str(value))}\n" for name, value in values.items()]
    libraries = shlex.quote(str(home / "lib64")) + '"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"'
    return "".join(lines) + f"export LD_LIBRARY_PATH={libraries}\n"


def _install(home: Path, prefix: Path) -> Path:
    if found := _not_ours(prefix):
        raise CommandError(
            f"{found[0]} is not ours, and may belong to a real CANN. "
            "Nothing was changed: choose another prefix"
        )
    script, latest = prefix / "ascend-toolkit/set_env.sh", prefix / "ascend-toolkit/latest"
    (prefix / "opp/vendors").mkdir(parents=True, exist_ok=True)
    (latest / _FOLDERS[-1]).mkdir(parents=True, exist_ok=True)
    targets = (home / "include", home / "lib64", *map(Path, ("../../opp", *_OTHER_PATHS.values())))
    for name, target in zip(_LINKS, targets):
        (latest / name).unlink(missing_ok=True)
        (latest / name).symlink_to(target)
    (prefix / "opp/built-in").unlink(missing_ok=True)
    (prefix / "opp/built-in").symlink_to(home / "opp/built-in")
    draft = script.with_name(".set_env.sh")
    draft.write_bytes(_MARK + os.fsencode(_exports(latest)))
    return draft.replace(script)


def _not_ours(prefix: Path) -> list[Path]:
    """Whatever is in the way, apart from an earlier run's files and installed vendors."""
    toolkit = prefix / "ascend-toolkit"
    script, latest = toolkit / "set_env.sh", toolkit / "latest"
    found = [path for sign in _SIGNS_OF_CANN for path in prefix.glob(sign)]
    found += [path for path in prefix.glob("opp/*") if not _is_ours_in_opp(path, script)]
    found += [path for path in toolkit.glob("[!.]*") if path not in (script, latest)]
    found += [path for path in (toolkit, script, latest) if path.is_symlink()]
    entries = [path for folder in (".", *_FOLDERS) for path in (latest / folder).glob("*")]
    found += [path for path in entries if not _is_ours_in_latest(path, latest)]
    if script.exists() and not script.read_bytes().startswith(_MARK):
        found.append(script)
    return found


def _is_ours_in_latest(path: Path, latest: Path) -> bool:
    return path.relative_to(latest).as_posix() in (_LINKS if path.is_symlink() else _FOLDERS)


def _is_ours_in_opp(path: Path, script: Path) -> bool:
    return path.name == "vendors" or (
        path.name == "built-in" and path.is_symlink() and script.exists()
    )
