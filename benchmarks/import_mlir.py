"""The MLIR importer's time and memory: against iree-import-onnx, on 3 GB, and on long graphs.

`python -m benchmarks.import_mlir [peer] [large] [long]`; all three by default.
"""

from __future__ import annotations

import argparse
import functools
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import onnx
from onnx import TensorProto, helper

from benchmarks._measure import cpu_name, format_seconds, least_seconds, markdown_table
from benchmarks._models import fetch
from cann_atc._mlir.importer import import_mlir

_OURS = [sys.executable, "-m", "cann_atc.import_onnx"]
_PLACES = {"inside": [], "outside": ["--externalize-params"]}
_WIDTH = 8192
_TURNS = 3
# A child's peak starts at its parent's size, so a small process stands between.
_PRINT_PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)"""


def measure(command: Sequence[object]) -> tuple[float, int]:
    """A command's seconds, and the peak of its memory in bytes."""
    start = time.perf_counter()
    wrapped = [sys.executable, "-S", "-c", _PRINT_PEAK, *map(str, command)]
    done = subprocess.run(wrapped, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return time.perf_counter() - start, int(done.stdout)


def chain(op: str, operands: Sequence[Sequence[str]]) -> onnx.ModelProto:
    nodes = [
        helper.make_node(op, [f"v{index}", *others], [f"v{index + 1}"])
        for index, others in enumerate(operands)
    ]
    first, last = (
        helper.make_tensor_value_info(f"v{index}", TensorProto.FLOAT, ["N", _WIDTH])
        for index in (0, len(nodes))
    )
    graph = helper.make_graph(nodes, "main", [first], [last])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])


def large_model(folder: Path, gibibytes: int) -> Path:
    """Its weights are zeros, in a file with holes."""
    size = 4 * _WIDTH**2
    names = [f"w{index}" for index in range((gibibytes << 30) // size)]
    model = chain("MatMul", [[name] for name in names])
    for index, name in enumerate(names):
        weight = model.graph.initializer.add(name=name, dims=[_WIDTH, _WIDTH])
        weight.data_type, weight.data_location = TensorProto.FLOAT, TensorProto.EXTERNAL
        for key, value in {"location": "weights", "offset": index * size, "length": size}.items():
            weight.external_data.add(key=key, value=str(value))
    folder.mkdir()
    (folder / "weights").touch()
    os.truncate(folder / "weights", len(names) * size)
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    return folder / "model.onnx"


def _cost(seconds: float, peak: int) -> str:
    return f"{format_seconds(seconds)}, {peak / 1e6:.0f} MB"


def peer(scratch: Path) -> str:
    if not (theirs := shutil.which("iree-import-onnx")):
        return "iree-import-onnx is not on PATH: pip install iree-base-compiler iree-base-runtime"
    rows = []
    for name in "resnet50", "bert":
        for place, flags in _PLACES.items():
            arguments = [fetch(name), "-o", scratch / "m.mlir", *flags]
            turns = [[measure([*c, *arguments]) for c in (_OURS, [theirs])] for _ in range(_TURNS)]
            ours, other = map(min, zip(*turns))
            speed_up = f"{other[0] / ours[0]:.1f}"
            rows.append([f"{name}, weights {place}", _cost(*ours), _cost(*other), speed_up])
    return markdown_table(["Model", "import-mlir", "iree-import-onnx", "Speed-up"], rows)


def large(scratch: Path) -> str:
    path = large_model(scratch / "large", 3)
    cost = measure([*_OURS, path, "-o", scratch / "m.mlir", *_PLACES["outside"]])
    return f"3 GiB of side data to an archive: {_cost(*cost)}"


def long(scratch: Path) -> str:
    imports = {}
    for count in 5_000, 50_000:
        onnx.save(chain("Relu", [[]] * count), path := scratch / f"{count}.onnx")
        imports[f"{count:,} nodes"] = functools.partial(import_mlir, path, scratch / "m.mlir")
    least = least_seconds(imports, least_turns=_TURNS)
    listed = ", ".join(f"{name} in {format_seconds(seconds)}" for name, seconds in least.items())
    return f"{listed}: {max(least.values()) / min(least.values()):.1f} times as long"


def main() -> None:
    parts = {part.__name__: part for part in (peer, large, long)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART")
    chosen = parser.parse_args().parts or parts
    if not set(chosen) <= set(parts):
        parser.error(f"choose from {', '.join(parts)}")
    print(cpu_name())
    for name in chosen:
        with tempfile.TemporaryDirectory() as scratch:
            print(f"\n{parts[name](Path(scratch))}", flush=True)


if __name__ == "__main__":
    main()
