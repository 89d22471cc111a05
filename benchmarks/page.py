"""Measures everything, and writes the figures of docs/speed.md and the README."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks import _writing

_TREE = Path(__file__).resolve().parents[1]
# Each section's benchmark, and the rows that a dry run takes. A section has a process of its own,
# since neither malloc's settings nor the instruction set can be changed back.
SECTIONS = {
    "operators": ("operators", ["Cube", "npu_swiglu_backward"]),
    "models": ("models", ["minilm"]),
    "watch": ("watch", ["minilm-int8"]),
    "jobs": ("jobs", ["ResNet"]),
    "serving": ("serving", ["serve.py"]),
    "streams": ("streams", []),
    "standard-functions": ("standard_functions", ["Cast"]),
    "nodes": ("nodes", ["Reduce"]),
    "avx2-operators": ("avx2 operators --brief", ["Cube float32"]),
    "avx2-models": ("avx2 models --brief", ["minilm-int8"]),
    "avx2-nodes": ("avx2 nodes", ["Reduce"]),
    "costs": ("costs", ["resnet50"]),
    "onnx-tools": ("onnx_tools", ["resnet50"]),
    "ascend-c": ("ascend_c", ["checker on"]),
    "startup": ("startup", ["import torch"]),
}


def _measure(section: str, saved: Path, is_dry: bool) -> bool:
    """Whether the section ran to its end."""
    benchmark, dry_rows = SECTIONS[section]
    command = [sys.executable, "-m", *f"benchmarks.{benchmark}".split(), "--save", str(saved)]
    # All contenders run with the defaults that a user gets.
    variables = {name: value for name, value in os.environ.items() if not name.startswith("OMP_")}
    if is_dry:
        command += ["--patience", "0", *dry_rows]
        variables["OMP_WAIT_POLICY"] = "PASSIVE"  # On a busy machine, spinning threads crawl.
    return subprocess.run(command, cwd=_TREE, env=variables, check=False).returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--resume", action="store_true", help="measure only the sections that have no saved results"
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="try a few rows, and write to build/speed-dry-run"
    )
    parser.add_argument(
        "--only",
        nargs="+",
        choices=_writing.INDEPENDENT,
        help="leave the other figures as they are",
    )
    options = parser.parse_args()
    folder = _TREE / "build" / ("speed-dry-run" if options.dry_run else "speed")
    folder.mkdir(parents=True, exist_ok=True)
    saved = {section: folder / f"{section}.json" for section in options.only or SECTIONS}
    if not options.resume:
        for path in saved.values():
            path.unlink(missing_ok=True)

    start = time.perf_counter()

    def report(text: str) -> None:
        minutes, seconds = divmod(round(time.perf_counter() - start), 60)
        print(f"[{minutes}:{seconds:02}] {text}", file=sys.stderr, flush=True)

    failed = []
    for section, path in saved.items():
        report(f"{section}: {'saved earlier' if path.exists() else 'measuring'}")
        if not path.exists() and not _measure(section, path, options.dry_run):
            report(f"{section}: FAILED")
            failed.append(section)
    if failed:
        sys.exit(f"No page is written, as these failed: {', '.join(failed)}. --resume retries them")

    target = folder if options.dry_run else _TREE
    results = {section: json.loads(path.read_text()) for section, path in saved.items()}
    try:
        _writing.write(results, _TREE, target)
    except ValueError as error:
        sys.exit(f"No page is written: {error}")
    report(f"wrote {' and '.join(_writing.PAGES)} in {target}")


if __name__ == "__main__":
    main()
