"""build.sh. With no action it recompiles the toolkit and kernels of an editable install."""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
from pathlib import Path

from cann_toolkit import _paths
from cann_toolkit._jit._tools import find_compiler, missing_compiler

from . import UsageError, environment, kernels, outputs
from .selection import Selection, environment_for


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="build.sh",
        description="With no action, recompiles the kernels of an editable install.",
        epilog="Arguments after `--` go to the example, or to pytest.",
        allow_abbrev=False,
    )
    actions = parser.add_mutually_exclusive_group()
    for flag, text in {
        "--torch_extension": "build a wheel into dist/ and build_out/",
        "--pkg": "build a kernel-only package into build_out/vendors/",
        "--run_example": "set up .venv, build, and run examples/train.py",
        "--test": "set up .venv, build, and run the tests",
    }.items():
        actions.add_argument(flag, action="store_true", help=text)
    parser.add_argument("--ops", metavar="A,B", help="only these operators, as a vendor package")
    parser.add_argument("--vendor_name", metavar="NAME", help="its name (default: custom)")
    parser.add_argument("--experimental", action="store_true", help="take them from experimental/")
    return parser


def main(words: list[str]) -> None:
    split = words.index("--") if "--" in words else len(words)
    options, passed_on = _parser().parse_args(words[:split]), words[split + 1 :]
    running = options.test or options.run_example
    selects = options.ops is not None or options.vendor_name is not None or options.experimental
    if selects and not (options.torch_extension or options.pkg):
        raise UsageError("--ops, --vendor_name and --experimental need --torch_extension or --pkg")
    if passed_on and not running:
        raise UsageError("arguments after `--` need --test or --run_example")
    if options.pkg and options.ops is None:
        raise UsageError("--pkg needs --ops")
    selection = Selection.parse(options.ops, options.vendor_name, options.experimental)
    if find_compiler() is None:
        raise UsageError(missing_compiler())

    python = environment.python_for_running() if running else environment.python_for_building()
    if options.torch_extension:
        _build_wheel(python, selection, options.ops)
    elif running:
        environment.run(python, "-m", "_packaging")
        (_test if options.test else _run_example)(python, passed_on)
    elif python != sys.executable:
        os.execv(python, [python, "-m", "_packaging", *words])
    elif options.pkg:
        outputs.publish_kernel_package(selection)
    else:
        kernels.install(selection.folders, _paths.home())


def _build_wheel(python: str, selection: Selection, ops: str | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        outputs.publish_wheel(_wheel_in(scratch, python, selection, ops), selection)


def _wheel_in(folder: str, python: str, selection: Selection, ops: str | None) -> Path:
    command = [python, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder]
    environment.run(*command, env=environment_for(ops, selection))
    return next(Path(folder).glob("*.whl"))


def _run_example(python: str, arguments: list[str]) -> None:
    os.execv(python, [python, "examples/train.py", *arguments])


def _test(python: str, arguments: list[str]) -> None:
    _install_experimental(python)
    environment.run(python, "-m", "cann_cli", "build")
    workers = [] if arguments else ["--numprocesses=auto", "--dist=loadfile"]
    os.execv(python, [python, "-m", "pytest", *workers, *arguments])


def _install_experimental(python: str) -> None:
    """As a vendor wheel, so that their tests run with the rest."""
    folders = Selection.parse(None, None, experimental=True).folders
    ops = ",".join(
        name
        for folder, operators in folders.items()
        if folder.experimental
        for name in (folder.name, *operators)
    )
    if ops:
        with tempfile.TemporaryDirectory() as scratch:
            wheel = _wheel_in(scratch, python, Selection.parse(ops, "experimental", True), ops)
            environment.run(python, "-m", "pip", "install", "--quiet", "--no-index", str(wheel))


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except (UsageError, OSError) as error:
        sys.exit(f"build.sh: error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
