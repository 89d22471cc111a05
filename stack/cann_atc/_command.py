"""The `atc` command."""

from __future__ import annotations

import argparse
import contextlib
import dataclasses
import io
import os
import platform
import re
import shlex
import signal
import sys
import traceback
from pathlib import Path
from typing import NoReturn

from cann_toolkit._hand_over import become_real_program

from . import _errors
from ._compiler.flags import card_flags
from ._compiler.flags.options import Options, bad_value, choose, unquoted
from ._errors import AtcError, UnsupportedError
from ._files import Spared, exit_cleanly_on_signals, give_second_name
from ._log import say

_START = "ATC start working now, please wait for a moment."
_SUCCESS = "ATC run success, welcome to the next use."
_FAILURE = "ATC run failed, Please check the detail log, Try 'atc --help' for more information"
_FAILED = 255

_CONVERTERS = {
    "0": "Caffe is not supported: convert the model to ONNX with caffe2onnx",
    "1": 'MindSpore is not supported: export ONNX with mindspore.export(..., file_format="ONNX")',
    "3": "TensorFlow is not supported: convert the model to ONNX with tf2onnx",
}
_OWN_FLAGS = {
    "model": "the ONNX file",
    "output": "where to write, without the .om",
    "framework": "5, for ONNX",
    "mode": "0 compiles (the default), 1 writes --om as --json, 3 only checks, 6 describes --om",
    "om": "the file for modes 1 and 6",
    "json": "where mode 1 writes",
    "check_report": "where mode 3 and a failed parse report (check_result.json)",
    "weight": "Caffe's weights; refused",
    "display_model_info": "1 describes the result, as mode 6 does",
    "dump_mode": "1 adds shapes to mode 1's JSON of an ONNX file",
    "host_env_os": "linux; it is in the file's name if shapes are open",
    "host_env_cpu": "x86_64 or aarch64; likewise",
}
_CHOICES = {
    "display_model_info": ("0", "1"),
    "dump_mode": ("0", "1"),
    "host_env_os": ("linux",),
    "host_env_cpu": ("x86_64", "aarch64"),
}
_OTHER_MODES = {
    "5": "it converts a card's dump of a graph",
    "7": "it makes a kind of output other than an .om",
    "30": "it makes a model for the nano chips",
}
_OUTPUT_FLAGS = {"output", "json", "check_report"}
_OPTIONS = {field.name: field.metadata["help"] for field in dataclasses.fields(Options)}
_HELP = {
    **_OWN_FLAGS,
    **_OPTIONS,
    **dict.fromkeys(card_flags.WITHOUT_EFFECT, "no effect"),
    **dict.fromkeys(card_flags.REFUSED, "refused"),
}
_FLAG = re.compile(r"--?([A-Za-z][\w-]*)(=.*)?", re.DOTALL)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise AtcError(_errors.BAD_VALUE, message)


def main(arguments: list[str] | None = None) -> int:
    if arguments is None:
        arguments = sys.argv[1:]
        become_real_program("atc", arguments, ours="cann_atc")
        exit_cleanly_on_signals()
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    try:
        return _report(arguments)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _FAILED
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def _report(arguments: list[str]) -> int:
    if {"-h", "--help"} & set(arguments):
        _parser().print_help()
        return 0
    print(_START)
    flags: dict[str, str] = {}
    try:
        flags = _flags(arguments)
        _run(flags, shlex.join(["atc", *arguments]))
    except BrokenPipeError:
        raise
    except AtcError as error:
        _print_failure(error)
    except MemoryError:
        _print_failure(AtcError(_errors.INTERNAL, "there is not enough memory"))
    except Exception as error:
        solution = "run with --log=debug, and report what it prints"
        _print_failure(AtcError(_errors.INTERNAL, f"{type(error).__name__}: {error}", solution))
        if flags.get("log") == "debug":
            say(*(f"[DEBUG] {line}" for line in traceback.format_exc().splitlines()))
    else:
        print(_SUCCESS)
        return 0
    return _FAILED


def _print_failure(error: AtcError) -> None:
    for node in error.nodes if isinstance(error, UnsupportedError) else ():
        say(
            f'[ERROR] Op "{node.op}" is not supported' + (f": {node.reason}" * bool(node.reason)),
            f'[ERROR] Node "{node.name}" has unsupported op: {node.qualified_op} is not supported',
        )
    say(
        _FAILURE,
        f"{error.code}: {error.message}",
        f"        Solution: {error.solution or 'correct this and run atc again'}",
        "        TraceBack (most recent call last):",
        f"        {_errors.root_cause(error) if error.__cause__ else 'no .om was written'}",
    )


def _parser() -> _Parser:
    parser = _Parser("atc", description="Compiles an ONNX model to an .om.")
    for name, description in _HELP.items():
        parser.add_argument(f"--{name}", help=description, metavar="X", type=unquoted)
    return parser


def _respelled(argument: str) -> str:
    """As a card's atc does, takes -name for --name, and hyphens for underscores."""
    match = _FLAG.fullmatch(argument)
    return f"--{match[1].replace('-', '_')}{match[2] or ''}" if match else argument


def _flags(arguments: list[str]) -> dict[str, str]:
    # A space after a line's backslash leaves a blank argument.
    words = [_respelled(each.strip()) for each in arguments if each.strip()]
    parsed, unknown = _parser().parse_known_args(words)
    for argument in unknown:
        name = argument.partition("=")[0]
        remedy = _errors.nearest(name, (f"--{flag}" for flag in _HELP))
        if not name.startswith("-"):
            remedy = "quote a value that has spaces or semicolons"
        raise AtcError(_errors.BAD_VALUE, f"{name} is not a flag of atc", remedy)
    return {name: value for name, value in vars(parsed).items() if value}


def _required(flags: dict[str, str], name: str) -> str:
    if name not in flags:
        code = _errors.FRAMEWORK if name == "framework" else _errors.MISSING_FLAG
        raise AtcError(code, f"--{name} is required: {_OWN_FLAGS[name]}")
    return os.path.expanduser(flags[name])


def _run(flags: dict[str, str], command: str) -> None:
    card_flags.check(flags)
    for name in _CHOICES.keys() & flags.keys():
        choose(name, flags[name], _CHOICES[name])
    if flags.get("mode") in _OTHER_MODES:
        raise bad_value(
            "mode", flags["mode"], f"{_OTHER_MODES[flags['mode']]}, which is not supported"
        )
    mode = choose("mode", flags.get("mode", "0"), ("0", "1", "3", "6"))
    framework = _required(flags, "framework") if mode in "03" else flags.get("framework", "5")
    if framework != "5":
        cause = _CONVERTERS.get(framework, "it must be 5, for ONNX")
        raise bad_value("framework", framework, cause, _errors.FRAMEWORK)
    if "weight" in flags:
        raise bad_value("weight", flags["weight"], "an ONNX model holds its own weights")
    if message := _errors.missing_extra():
        raise AtcError(_errors.INTERNAL, message)
    from . import _reports

    options = Options(**{name: value for name, value in flags.items() if name in _OPTIONS})
    report = flags.get("check_report", "check_result.json")
    spared = _named_files(flags)
    if mode == "1":
        source, output = _required(flags, "om"), _required(flags, "json")
        _reports.write_json(
            source, output, "framework" in flags, flags.get("dump_mode") == "1", spared
        )
    elif mode == "6":
        say(*_reports.describe(_required(flags, "om")))
    elif mode == "3":
        _reports.pre_check(_required(flags, "model"), report, spared)
    else:
        _compile(flags, options, command, report, spared)


def _named_files(flags: dict[str, str]) -> Spared:
    """Whatever a flag names, unless that flag says where to write."""
    spared = Spared()
    for name in sorted(flags.keys() - _OUTPUT_FLAGS):
        if os.path.isfile(path := os.path.expanduser(flags[name])):
            spared.add(path, f"the file of --{name}")
    return spared


def _compile(
    flags: dict[str, str], options: Options, command: str, report: str, spared: Spared
) -> None:
    from . import _reports
    from ._compiler.compilation import compile_to

    model, output = _required(flags, "model"), _required(flags, "output")
    if not os.path.basename(output):
        raise bad_value("output", output, "it needs a file's name, not only a folder")
    path = Path(f"{output}.om")
    spared.add(path, "the compiled model")
    if "check_report" in flags:
        spared.check(report)
    try:
        say(*compile_to(model, path, options, command.encode(errors="replace").decode()))
    except UnsupportedError as error:
        with contextlib.suppress(AtcError):  # The first error is the one to tell.
            _reports.write_check_report(model, report, spared, error.nodes)
        raise
    host = f"_{flags.get('host_env_os', 'linux')}_{flags.get('host_env_cpu', platform.machine())}"
    if _reports.has_open_shapes(path) and not output.endswith(host):
        give_second_name(path, Path(f"{output}{host}.om"), _named_files(flags))
        say(f"Its shapes are open, so as on a card it is also named {output}{host}.om")
    if flags.get("display_model_info") == "1":
        say(*_reports.describe(str(path)))


if __name__ == "__main__":
    sys.exit(main())
