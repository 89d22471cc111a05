"""`python -m cann_atc.import_onnx`: `cann-onnx import-mlir`, as quiet as `iree-import-onnx`."""

from __future__ import annotations

import argparse as _argparse
import os as _os
import sys as _sys

from . import _errors
from ._mlir import command as _command


def main(arguments: list[str] | None = None) -> int:
    parser = _argparse.ArgumentParser(
        prog="python -m cann_atc.import_onnx",
        description="Writes an ONNX model as MLIR that IREE compiles.",
    )
    _command.add_arguments(parser)
    args = parser.parse_args(arguments)
    try:
        if message := _errors.missing_extra():
            raise _errors.AtcError(_errors.INTERNAL, message)
        _command.run(args)
    except _errors.AtcError as error:
        print(f"error: {error}", file=_sys.stderr)
        return 1
    except BrokenPipeError:  # As after `| head`. Python would flush again as it exits.
        _os.dup2(_os.open(_os.devnull, _os.O_WRONLY), _sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    _sys.exit(main())
