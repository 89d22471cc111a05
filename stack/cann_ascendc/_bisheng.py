"""The `bisheng` command, which builds an Ascend C program with the machine's C++ compiler.

Each source is preprocessed, has its launches rewritten, and is compiled. So a launch may stand in a
header or a macro, and the debugger and the checker see the lines as they were written.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from cann_toolkit import _paths
from cann_toolkit._hand_over import become_real_program
from cann_toolkit._jit._tools import find_compiler, missing_compiler
from cann_toolkit._version import __version__

from ._command_line import CommandLine, parse
from ._diagnosis import explain
from ._flags import include_dirs, kernel_flags, link_flags
from ._launch_functions import Kernel, kernels_in
from ._launches import rewrite_launches

_USAGE = """\
usage: bisheng FILE.asc... --npu-arch=dav-2201|dav-3510 [-o OUT] [-c] [-g] [-shared]
               [--cce-auto-sync=off] [--launch-headers=DIR [--headers-only]] [flags of g++]

Builds Ascend C for the software NPU, which runs it on the CPU and checks it."""


class _StepFailed(Exception):
    """The compiler has said why. The argument is what we can add."""


def main(arguments: list[str] | None = None) -> int:
    if arguments is None:
        arguments = sys.argv[1:]
        become_real_program("bisheng", arguments, ours="cann_ascendc")
    if {"-h", "--help"} & set(arguments):
        print(_USAGE)
        return 0
    if "--version" in arguments:
        print(f"bisheng of the software NPU, cann_ops_nn {__version__}")
        return 0
    try:
        line = parse(arguments)
        with tempfile.TemporaryDirectory(prefix="bisheng-") as scratch:
            _Build(line, Path(scratch)).run()
    except (ValueError, OSError, _StepFailed) as error:
        if str(error):
            print(f"bisheng: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


class _Build:
    def __init__(self, line: CommandLine, scratch: Path) -> None:
        compiler = find_compiler()
        if compiler is None:
            raise ValueError(missing_compiler())
        self._compiler, self._line, self._scratch = compiler.command, line, scratch

    def run(self) -> None:
        line = self._line
        launched = self._write_launch_headers()
        if line.headers_only:
            return
        objects = []
        for index, source in enumerate(line.sources):
            objects.append(str(self._scratch / f"{index}.o"))
            target = (line.output or f"{source.stem}.o") if line.compile_only else objects[-1]
            self._compile(source, launched[source], target)
        if not line.compile_only and "-fsyntax-only" not in line.compiler:
            self._link(objects)

    def _write_launch_headers(self) -> dict[Path, list[Kernel]]:
        """For all kernels if asked, or else for those whose header a source includes."""
        texts = {source: os.fsdecode(source.read_bytes()) for source in self._line.sources}
        folder = self._line.launch_headers or self._scratch
        folder.mkdir(parents=True, exist_ok=True)
        launched: dict[Path, list[Kernel]] = {source: [] for source in texts}
        for source, text in texts.items():
            for kernel in kernels_in(text):
                if self._line.launch_headers or any(
                    kernel.header_name in t for t in texts.values()
                ):
                    _write_if_changed(folder / kernel.header_name, kernel.header())
                    launched[source].append(kernel)
        return launched

    def _compile(self, source: Path, launched: list[Kernel], target: str) -> None:
        line = self._line
        assert line.arch is not None
        # With -g the kernel is to be stepped through. Its work is done in the engine either way.
        level = "-O0" if any(flag.startswith("-g") for flag in line.compiler) else "-O1"
        flags = [level, "-fPIC", *kernel_flags(line.arch, line.auto_sync), *line.compiler]
        folders = [line.launch_headers or self._scratch, *include_dirs()]
        headers = [*line.preprocessor, *(f"-I{folder}" for folder in folders)]
        keywords = ["-include", str(include_dirs()[0] / "api/launch.h")]
        preprocessed = self._scratch / f"{source.stem}.ii"
        self._call(*flags, *headers, *keywords, "-E", "-xc++", str(source), "-o", str(preprocessed))
        text = rewrite_launches(os.fsdecode(preprocessed.read_bytes()))
        text += "".join(kernel.definition() for kernel in launched)
        preprocessed.write_bytes(os.fsencode(text))
        self._call(*flags, "-c", str(preprocessed), "-o", target)

    def _link(self, objects: list[str]) -> None:
        line = self._line
        ours = [*link_flags(), "-lnnopbase", f"-Wl,-rpath,{_paths.home() / 'lib64'}"]
        # -ltorch defines nothing itself, but brings in the libraries that do.
        theirs = ["-Wl,--no-as-needed", *line.linker]
        self._call(*line.compiler, *objects, *theirs, *ours, "-o", line.output or "a.out")

    def _call(self, *arguments: str) -> None:
        done = subprocess.run([*self._compiler, *arguments], stderr=subprocess.PIPE)
        messages = done.stderr.decode(errors="replace")
        sys.stderr.write(messages)
        if done.returncode != 0:
            raise _StepFailed(explain(messages) or "")


def _write_if_changed(path: Path, text: str) -> None:
    """A build goes by times, and another compiler may be reading the file."""
    if not path.is_file() or path.read_text() != text:
        path.write_text(text)
