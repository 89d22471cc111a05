"""Parses the command line and runs one subcommand."""

from __future__ import annotations

import argparse
import importlib
import os
import sys
import warnings

from cann_toolkit._jit import BuildError
from cann_toolkit._version import __version__


class CommandError(Exception):
    """The command cannot go on, and the message tells the user why."""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="cann-ops-nn", allow_abbrev=False)
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, text: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=text, description=text, allow_abbrev=False)

    command("status", "show each operator's package and library, and whether it is built")
    command("build", "compile the device and the wrappers ahead of time").add_argument(
        "operators", nargs="*", metavar="OPERATOR", help="only these (default: all)"
    )
    command("clear-cache", "remove everything that was compiled at first use")
    command("doctor", "check the compiler, headers, ninja and the cache")
    new = command("new", "write a working, tested operator folder")
    new.add_argument("folder", metavar="CATEGORY/OPERATOR")
    new.add_argument("--ascend-c", action="store_true", help="write its kernel in Ascend C")
    command("env", "print the exports with which C programs build and run").add_argument(
        "--install", metavar="PREFIX", help="lay out ascend-toolkit/set_env.sh and opp/ in PREFIX"
    )
    return parser


def main(words: list[str] | None = None) -> int:
    options = vars(_parser().parse_args(words))
    module = importlib.import_module(f"._{options.pop('command').replace('-', '_')}", __package__)
    warnings.formatwarning = lambda message, *args, **kwargs: f"warning: {message}\n"
    try:
        module.run(**options)
        sys.stdout.flush()
    except BrokenPipeError:  # As with `| head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (CommandError, BuildError, OSError) as error:
        print(f"cann-ops-nn: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
