"""Compiles the toolkit and the kernels with CMake. Every kind of build shares build/kernels."""

from __future__ import annotations

import importlib
import json
import os
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from cann_toolkit import _paths
from cann_toolkit._folders import OperatorFolder
from cann_toolkit._jit._errors import BuildError
from cann_toolkit._jit._key import digest
from cann_toolkit._jit._lock import locked
from cann_toolkit._jit._tools import find_compiler, find_ninja, max_jobs, missing_compiler

from . import TOOLKIT, TREE, UsageError, files_under, signatures, torch_npu_files
from .ascend_c import AscendC
from .sources import api_headers, cpu_sources, left_out

_BUILD = TREE / "build" / "kernels"
_OWN_HEADERS = (TOOLKIT / "include/aclnnop", _BUILD / "generated/aclnnop")
_INSTRUCTION_SETS = "CANN_INSTRUCTION_SETS"


def build_for_this_cpu() -> None:
    """What runs from the clone needs one instruction set. A wheel that others install needs all."""
    os.environ.setdefault(_INSTRUCTION_SETS, "native")


def install(folders: Iterable[OperatorFolder], prefix: Path, vendor: bool = False) -> AscendC:
    """Put `include/` and `lib64/` in `prefix`: for a vendor, with only the operators' library."""
    folders = list(folders)
    ascend_c = AscendC.among(folders)
    if any(map(cpu_sources, folders)) or ascend_c.pending or not vendor:
        with locked(_BUILD.with_suffix(".lock")):
            _cmake_install(folders, ascend_c, prefix, vendor)
    headers = prefix / "include" / "aclnnop"
    headers.mkdir(parents=True, exist_ok=True)
    wanted = {path.name: path for folder in folders for path in api_headers(folder)}
    for header in wanted.values():
        shutil.copy2(header, headers)
    for header in headers.glob("*.h"):  # Those of operators that have since been removed.
        if header.name not in wanted and not any(
            (own / header.name).exists() for own in _OWN_HEADERS
        ):
            header.unlink()
    ascend_c.install(prefix)
    return ascend_c


def _cmake_install(
    folders: list[OperatorFolder], ascend_c: AscendC, prefix: Path, vendor: bool
) -> None:
    compiler = find_compiler()
    if compiler is None:
        raise UsageError(missing_compiler())
    _start_afresh_if_changed(f"{compiler.identity} {compiler.command} {TREE}")
    _touch_changed([TOOLKIT, *(folder.path for folder in folders)])
    cmake, ninja = _find_cmake(), find_ninja()
    if not (cmake and ninja):
        raise UsageError("CMake or ninja is missing: run `pip install -r requirements.txt`")
    try:
        jobs = max_jobs()
    except BuildError as error:
        raise UsageError(str(error)) from None
    settings = {
        "CMAKE_MAKE_PROGRAM": ninja,
        "CANN_OPERATORS": ";".join(str(folder.path) for folder in folders) or "none",
        "CANN_SKIP": ";".join(map(str, left_out(folders, vendor))),
        "CANN_VENDOR": vendor,
        "CANN_NATIVE": _is_native(),
        "CANN_WERROR": os.environ.get("CANN_WERROR") == "1",
    }
    definitions = [f"-D{name}={value}" for name, value in settings.items()]
    quiet = ["--log-level=WARNING", "-DCMAKE_INSTALL_MESSAGE=NEVER"]
    environment = {name: value for name, value in os.environ.items() if name != "DESTDIR"}

    def run(step: str, *arguments: str) -> None:
        if subprocess.run([cmake, *arguments], env=environment).returncode != 0:
            raise UsageError(f"the kernels failed to {step}; the messages are above")

    def build(target: str, generated: list[Path]) -> None:
        sources = f"-DCANN_GENERATED={';'.join(map(str, generated))}"
        run(
            "configure",
            "-S",
            str(TREE),
            "-B",
            str(_BUILD),
            "-GNinja",
            *quiet,
            *definitions,
            sources,
        )
        run("compile", "--build", str(_BUILD), f"-j{jobs}", "--target", target)

    if ascend_c.pending:  # Their definitions are read by running them.
        build("soft_npu_op_host", [])
    generated = ascend_c.generate(_BUILD)
    if vendor and not generated and not any(map(cpu_sources, folders)):
        return
    build("opapi" if vendor else "all", generated)
    run("install", "--install", str(_BUILD), "--prefix", str(prefix))
    if not vendor:
        signatures.write(TOOLKIT / "include", compiler.command, prefix / _paths.SIGNATURES)
        torch_npu_files.gather(prefix)
    if prefix == _paths.home():
        torch_npu_files.link_in_clone()


def _is_native() -> bool:
    wanted = os.environ.get(_INSTRUCTION_SETS, "all")
    if wanted not in ("all", "native"):
        raise UsageError(f"{_INSTRUCTION_SETS} is {wanted!r}, but it must be 'all' or 'native'")
    return wanted == "native"


def _start_afresh_if_changed(identity: str) -> None:
    """CMake keeps the first compiler and path that it saw."""
    stamp = _BUILD / "identity"
    if not stamp.is_file() or stamp.read_bytes() != os.fsencode(identity):
        shutil.rmtree(_BUILD, ignore_errors=True)
        _BUILD.mkdir()
        stamp.write_bytes(os.fsencode(identity))


def _touch_changed(roots: list[Path]) -> None:
    """ninja goes by times, so it would miss a file that was replaced with an older one."""
    record = _BUILD / "contents.json"
    digests = json.loads(record.read_bytes()) if record.exists() else {}
    for path in (path for root in roots for path in files_under(root) if path.suffix != ".py"):
        contents = digest(path.read_bytes())
        if digests.setdefault(str(path), contents) != contents:
            path.touch()
            digests[str(path)] = contents
    draft = record.with_suffix(".new")
    draft.write_text(json.dumps(digests))
    draft.replace(record)


def _find_cmake() -> str | None:
    try:
        return os.path.join(importlib.import_module("cmake").CMAKE_BIN_DIR, "cmake")
    except (ImportError, AttributeError):
        return shutil.which("cmake")
