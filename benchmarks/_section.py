"""The command line of every benchmark that gives a section of the speed page.

A benchmark yields rows. A row is a JSON object of raw measurements, with the `table` that shows
it and its `label` there. _tables.py turns rows into figures.
"""

from __future__ import annotations

import argparse
import dataclasses
import json
import os
import platform
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from importlib import metadata
from pathlib import Path

from benchmarks import _peak, _tables
from benchmarks._figures import Row
from benchmarks._measure import THREADS, has_native_bfloat16, kernel_isa

_PEERS = {
    "torch": "torch",
    "onnxruntime": "ONNX Runtime",
    "openvino": "OpenVINO",
    "iree-base-compiler": "IREE",
}


@dataclasses.dataclass(frozen=True)
class Options:
    words: list[str]
    brief: bool
    patience: float

    def wants(self, name: str) -> bool:
        return not self.words or any(word in name for word in self.words)


def _machine() -> dict[str, object]:
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    compiler = subprocess.check_output([os.environ.get("CXX", "c++"), "--version"], text=True)
    versions = {
        _PEERS[package]: found.version
        for package in _PEERS
        for found in metadata.distributions(name=package)
    }
    return {
        "cpu": names[0] if names else platform.machine(),
        "isa": kernel_isa(),
        "bfloat16": has_native_bfloat16(),
        "threads": THREADS,
        "date": time.strftime("%Y-%m-%d"),
        "compiler": compiler.splitlines()[0],
        "versions": {"Python": platform.python_version(), **versions},
    }


def main(measure: Callable[[Options], Iterable[Row]], description: str | None) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("words", nargs="*", help="only the rows whose name holds one of these")
    parser.add_argument("--brief", action="store_true", help="fewer passes and sizes, as on AVX2")
    parser.add_argument("--patience", type=float, default=1.0, help="scales each time budget")
    parser.add_argument("--save", type=Path, help="write the raw results here, and print no table")
    arguments = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = str(THREADS)

    machine = _machine()
    start = time.perf_counter()
    rows = []
    for row in measure(Options(arguments.words, arguments.brief, arguments.patience)):
        # The clock of a shared machine varies, so the limit is sampled all through the run.
        rows.append({**row, "peak": _peak.gflops()})
        elapsed = time.perf_counter() - start
        print(f"  {elapsed:4.0f} s  {row['table']}: {row['label']}", file=sys.stderr, flush=True)
    if not rows:
        parser.error(f"no row has a name with any of {arguments.words}")

    if arguments.save:
        draft = arguments.save.with_suffix(".draft")
        draft.write_text(json.dumps({"machine": machine, "rows": rows}))
        draft.replace(arguments.save)
    else:
        print(_tables.machine(machine), *_tables.of(rows).values(), sep="\n\n")
