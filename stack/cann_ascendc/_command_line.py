"""Sorts bisheng's arguments into what a C++ compiler needs at each step."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ._flags import arch_of

_SOURCE_SUFFIXES = {".asc", ".cce", ".cpp", ".cc", ".cxx"}
_PREPROCESSOR_WITH_VALUE = {
    "-I",
    "-D",
    "-U",
    "-isystem",
    "-iquote",
    "-include",
    "-MF",
    "-MT",
    "-MQ",
}
_LINKER_WITH_VALUE = {"-L", "-l", "-Xlinker"}
# Those of a card's compiler. With -Werror, g++'s other warnings would stop a good kernel.
_IGNORED = ("--cce-", "--asc-", "--npu-soc", "--run-mode", "-Werror")
# Parts of CANN whose functions our own libraries and headers hold.
_ABSORBED_LIBRARIES = {
    *("ascend_dump", "ascendalog", "ascendc_runtime", "c_sec", "error_manager", "graph_base"),
    *("mmpa", "platform", "profapi", "register", "runtime", "tiling_api", "unified_dlog"),
}


@dataclass
class CommandLine:
    sources: list[Path] = field(default_factory=list)
    output: str | None = None
    arch: int | None = None
    auto_sync: bool = True
    compile_only: bool = False
    launch_headers: Path | None = None
    headers_only: bool = False
    preprocessor: list[str] = field(default_factory=list)
    compiler: list[str] = field(default_factory=list)
    linker: list[str] = field(default_factory=list)


def parse(arguments: list[str]) -> CommandLine:
    """Raises ValueError, with a message for the user."""
    line = CommandLine()
    rest = iter(arguments)
    for argument in rest:
        name, _, value = argument.partition("=")
        if name == "--npu-arch":
            line.arch = arch_of(value or _value_after(name, rest))
        elif name == "--cce-auto-sync":
            line.auto_sync = value != "off"
        elif name == "--launch-headers":
            line.launch_headers = Path(value)
        elif argument == "--headers-only":
            line.headers_only = True
        elif argument == "-c":
            line.compile_only = True
        elif argument.startswith("-o"):
            line.output = argument[2:] or _value_after(argument, rest)
        elif argument in ("-x", "-mllvm"):
            _value_after(argument, rest)
        elif not argument.startswith(("-x", *_IGNORED)):
            _pass_on(line, argument, rest)
    if not line.sources and not line.linker:
        raise ValueError("there is no input file")
    if line.sources and line.arch is None and not line.headers_only:
        raise ValueError(
            "--npu-arch is missing: give dav-2201 for Ascend 910B, or dav-3510 for 950"
        )
    if line.compile_only and line.output and len(line.sources) > 1:
        raise ValueError("-c with -o takes one source")
    for source in line.sources:
        if not source.is_file():
            raise ValueError(f"{source} does not exist")
    return line


def _pass_on(line: CommandLine, argument: str, rest: Iterator[str]) -> None:
    if argument in _PREPROCESSOR_WITH_VALUE:
        line.preprocessor += [argument, _value_after(argument, rest)]
    elif argument in _LINKER_WITH_VALUE:
        line.linker += [argument, _value_after(argument, rest)]
    elif argument.startswith(("-I", "-D", "-U", "-M", "-isystem")):
        line.preprocessor.append(argument)
    elif argument.startswith(("-L", "-l", "-Wl,", "-shared", "-rdynamic")):
        if argument.removeprefix("-l") not in _ABSORBED_LIBRARIES:
            line.linker.append(argument)
    elif argument.startswith("-"):
        line.compiler.append(argument)
    elif Path(argument).suffix in _SOURCE_SUFFIXES:
        line.sources.append(Path(argument))
    else:
        line.linker.append(argument)


def _value_after(flag: str, rest: Iterator[str]) -> str:
    value = next(rest, None)
    if value is None:
        raise ValueError(f"{flag} needs a value")
    return value
