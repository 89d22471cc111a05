"""`cann-onnx`: `inspect` against `onnx.load`, and how each tool's time grows with the graph.

python -m benchmarks.onnx_tools [--nodes 5000 50000] [--models bert resnet50]
"""

from __future__ import annotations

import argparse
import contextlib
import functools
import gc
import io
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

import cann_atc
from benchmarks import _models
from benchmarks._measure import format_seconds, least_seconds, markdown_table
from cann_atc._tools.command import main as cann_onnx

COMMANDS = [
    "inspect --nodes",
    "draw -o {}/out.svg",
    "check --no-trial",
    "check",
    "compare --nodes --precision-mode-v2 origin",
    "simplify -o {}/out.onnx",
    "extract -o {}/out.onnx --inputs t5",
    "convert -o {}/out.onnx --opset 18 --no-verify",
    "convert -o {}/out.onnx --opset 18",
]


def deep_model(count: int) -> onnx.ModelProto:
    """A chain of residual blocks of five nodes, each with a weight of its own."""
    nodes, weights, random = [], [], np.random.default_rng(0)
    for at in range(0, count, 5):
        weights.append(numpy_helper.from_array(random.random((8, 8), np.float32), f"w{at}"))
        steps = {"MatMul": [f"w{at}"], "Relu": [], "Identity": [], "Add": [f"t{at}"], "Softmax": []}
        for index, (op, others) in enumerate(steps.items(), at):
            nodes.append(
                helper.make_node(op, [f"t{index}", *others], [f"t{index + 1}"], f"n{index}")
            )
    first, last = (helper.make_tensor_value_info(f"t{i}", 1, [1, 8]) for i in (0, len(nodes)))
    graph = helper.make_graph(nodes, "deep", [first], [last], weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)


def inspection_row(name: str) -> list[str]:
    path = _models.fetch(name)
    contenders: dict[str, Callable[[], object]] = {
        "load": functools.partial(onnx.load, path),
        "inspect": functools.partial(cann_atc.inspect, path),
        "nodes": functools.partial(cann_atc.inspect, path, nodes=True),
    }
    least = least_seconds(contenders)
    return [name, *map(format_seconds, least.values()), f"{least['inspect'] / least['load']:.2f}"]


def seconds_of(line: str, model: Path) -> float:
    """CPU time: one run of a large graph is too long to repeat until the machine is quiet."""
    command, *flags = (word.format(model.parent) for word in line.split())
    gc.collect()
    start = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()):
        if cann_onnx([command, str(model), *flags]):
            raise SystemExit(f"cann-onnx {line} failed")
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="*", default=["bert", "resnet50"], choices=_models.MODELS)
    parser.add_argument("--nodes", nargs=2, type=int, default=[5000, 50000])
    parser.add_argument("--only", default="", help="the commands that start with this")
    args = parser.parse_args()
    header = ["Model", "`onnx.load`", "`inspect`", "with `--nodes`", "`inspect` / `onnx.load`"]
    print(markdown_table(header, list(map(inspection_row, args.models))), end="\n\n")
    print(markdown_table(["Command", *(f"{count:,} nodes" for count in args.nodes), "Ratio"], []))
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{count}.onnx") for count in (50, *args.nodes)]
        for path in paths:
            onnx.save(deep_model(int(path.stem)), path)
        for line in (line for line in COMMANDS if line.startswith(args.only)):
            _, small, large = (seconds_of(line, path) for path in paths)  # The first imports.
            shown = " ".join(word for word in line.split() if word != "-o" and "{}" not in word)
            times = " | ".join(map(format_seconds, (small, large)))
            print(f"| `{shown}` | {times} | {large / small:.1f} |", flush=True)


if __name__ == "__main__":
    main()
