"""The flags of `python -m ais_bench`."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable

_TRUE, _FALSE = ("1", "true", "t", "yes", "y"), ("0", "false", "f", "no", "n")
_REFUSED = {
    "profiler": "it needs CANN's msprof",
    "dump": "it needs a card's dump. `cann-onnx compare` shows each node's result",
    "dymShape_range": "run the command once for each --dymShape",
}


def _boolean(text: str) -> bool:
    if text.lower() not in _TRUE + _FALSE:
        raise argparse.ArgumentTypeError(f"{text!r} is not true or false")
    return text.lower() in _TRUE


def _number(least: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not text.strip().isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of {least} or more")
        return int(text)

    return number


def _numbers(least: int) -> Callable[[str], list[int]]:
    return lambda text: list(map(_number(least), text.split(",")))


def _paths(text: str) -> list[str]:
    paths = [os.path.expanduser(part.strip()) for part in text.split(",") if part.strip()]
    if not paths:
        raise argparse.ArgumentTypeError("it names no file or folder")
    return paths


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m ais_bench", description="Runs an .om on a folder of files, and times it."
    )
    add = parser.add_argument
    add("--model", "-m", required=True, type=os.path.expanduser, help="the .om")
    add("--input", "-i", type=_paths, help="a folder for each input, or files, joined by commas")
    add("--output", "-o", type=os.path.expanduser, help="where to write; by default, nowhere")
    add("--output_dirname", help="the results' folder within --output; by default, the time")
    add("--outfmt", default="BIN", type=str.upper, choices=("BIN", "NPY", "TXT"))
    add("--output_batchsize_axis", default=0, type=int, help="along which a result is split")
    add("--batchsize", type=_number(1), help="for the throughput; by default, the model's")
    add("--loop", "-l", default=1, type=_number(1), help="timed runs of each batch")
    add("--warmup_count", default=1, type=_number(0), help="untimed runs of the first batch")
    add("--device", "-d", default=[0], type=_numbers(0), help="0, or a list that shares the files")
    add("--pure_data_type", default="zero", choices=("zero", "random"), help="without --input")
    add("--display_all_summary", default=False, type=_boolean, help="also time the copies")
    add("--outputSize", type=_numbers(1), help="the most bytes of each output")
    add("--dymBatch", default=0, type=_number(0), help="the gear: 4")
    add("--dymHW", type=_numbers(1), help="the gear: 736,992")
    add("--dymDims", help='the gear: "a:1,80;b:1,4"')
    add("--dymShape", help='the shapes, within their ranges: "a:1,80;b:1,4"')
    for kind in "dymdims", "dymshape":
        add(f"--auto_set_{kind}_mode", default=False, type=_boolean, help="use each .npy's shape")
    add("--debug", type=_boolean, help="no effect")
    add("--run_mode", choices=("array", "files", "tensor", "full"), help="no effect")
    add("--acl_json_path", help="no effect")
    add("--profiler", type=_boolean, help="refused")
    add("--dump", type=_boolean, help="refused")
    add("--dymShape_range", help="refused")
    return parser


def parse(words: list[str] | None) -> argparse.Namespace:
    """Bad usage exits with 2."""
    parser = _parser()
    flags = parser.parse_args(words)
    for name, reason in _REFUSED.items():
        if getattr(flags, name):
            parser.error(f"--{name} is not supported: {reason}")
    if flags.output_dirname and not flags.output:
        parser.error("--output_dirname needs --output")
    if flags.dymHW and len(flags.dymHW) != 2:
        parser.error("--dymHW takes a height and a width, as 736,992")
    if len(set(flags.device)) < len(flags.device):
        parser.error("--device names a device twice")
    flags.shapes_from_files = flags.auto_set_dymdims_mode or flags.auto_set_dymshape_mode
    if flags.shapes_from_files and not flags.input:
        parser.error("the auto_set modes take their shapes from --input")
    chosen = [name for name in ("dymBatch", "dymHW", "dymDims", "dymShape") if getattr(flags, name)]
    if len(chosen) > 1:
        parser.error(f"--{chosen[0]} and --{chosen[1]} exclude each other")
    return flags
