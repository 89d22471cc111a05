"""Compiled models against ONNX Runtime and OpenVINO: speed, compile time and peak memory.

python -m benchmarks.models [NAME...] [--plot FILE]
"""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks._measure import (
    cpu_name,
    format_seconds,
    has_native_bfloat16,
    least_seconds,
    markdown_table,
)
from benchmarks._models import MODELS, fetch, sample_inputs

THREADS = 2
GEARS = "1,2,4,8,16,32"
OURS, HALF, ORT, OPENVINO = "ours", "ours, float16", "ONNX Runtime", "OpenVINO"
FLOAT_COLUMNS = (OURS, HALF, ORT, OPENVINO)
BRAIN, OPENVINO_BRAIN = "ours, bfloat16", "OpenVINO, bfloat16"
Feeds = dict[str, np.ndarray]


def _compile(name: str, output: Path, batch: int, **flags: Any) -> Path:
    import cann_atc

    shapes = {key: (batch, *x.shape[1:]) for key, x in sample_inputs(name, 1).items()}
    return cann_atc.compile(fetch(name), output, input_shape=shapes, **flags)


def _ours(path: Path, feeds: Feeds) -> Callable[[], Any]:
    import cann_atc

    model = cann_atc.load(path)
    return lambda: model.run(feeds)


def _onnx_runtime(path: Path, feeds: Feeds) -> Callable[[], Any]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    # It spins while it runs, as by default, but not into the next contender's turn.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    sizes = {"batch": 0, "batch_size": 0, "sequence_length": 1, "tokens": 1}
    for name, axis in sizes.items():  # Static shapes, as the others have.
        options.add_free_dimension_override_by_name(name, next(iter(feeds.values())).shape[axis])
    session = onnxruntime.InferenceSession(path, options)
    return lambda: session.run(None, feeds)


def _openvino(path: Path, feeds: Feeds, precision: str = "f32") -> Callable[[], Any]:
    # Its converter, which reports usage over the network when imported, is not needed.
    sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
    import openvino

    core = openvino.Core()
    model = core.read_model(path)
    model.reshape({key: list(x.shape) for key, x in feeds.items()})
    settings = {"INFERENCE_NUM_THREADS": THREADS, "INFERENCE_PRECISION_HINT": precision}
    request = core.compile_model(model, "CPU", settings).create_infer_request()
    return lambda: list(request.infer(feeds, share_inputs=True).values())


def _speeds(name: str, batch: int, folder: Path, seconds: float) -> tuple[dict[str, float], float]:
    """The time of each contender, and our largest error as a share of the largest output."""
    feeds = sample_inputs(name, batch)
    contenders = {
        OURS: _ours(_compile(name, folder / "own", batch, precision_mode_v2="origin"), feeds),
        HALF: _ours(_compile(name, folder / "half", batch), feeds),
        ORT: _onnx_runtime(fetch(name), feeds),
    }
    try:
        contenders[OPENVINO] = _openvino(fetch(name), feeds)
        if has_native_bfloat16() and "int8" not in name:
            path = _compile(name, folder / "brain", batch, precision_mode_v2="mixed_bfloat16")
            contenders[BRAIN] = _ours(path, feeds)
            contenders[OPENVINO_BRAIN] = _openvino(fetch(name), feeds, "bf16")
    except ImportError:
        print("OpenVINO is not installed", file=sys.stderr)
    pairs = zip(contenders[OURS](), contenders[ORT]())
    error = max(float(abs(ours - theirs).max() / abs(theirs).max()) for ours, theirs in pairs)
    return least_seconds(contenders, seconds), error


def _job(job: str, name: str, folder: Path) -> None:
    """Runs in a process of its own, and prints its peak memory in KiB."""
    feeds = sample_inputs(name, 1)
    if job == "compile":
        _compile(name, folder / "own", 1, precision_mode_v2="origin")
    elif job == "gears":
        _compile(name, folder / "gears", -1, precision_mode_v2="origin", dynamic_batch_size=GEARS)
    else:
        (_ours(folder / "own.om", feeds) if job == "run" else _onnx_runtime(fetch(name), feeds))()
    print(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def _costs(name: str, folder: Path) -> list[str]:
    times, peaks = [], []
    for job in ("compile", "gears", "run", "peer"):
        start = time.perf_counter()
        command = [sys.executable, "-m", "benchmarks.models", name, "--job", job, str(folder)]
        peaks.append(f"{int(subprocess.check_output(command).split()[-1]) >> 10} MB")
        times.append(format_seconds(time.perf_counter() - start))
    weights = sum(path.stat().st_size for path in fetch(name).parent.iterdir()) >> 20
    return [name, f"{weights} MB", *times[:2], peaks[0], *peaks[2:]]


def _plot(results: dict[str, dict[str, float]], path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 1.2 + 0.7 * len(results)), layout="constrained")
    axes, rows = figure.subplots(), np.arange(len(results))
    for index, contender in enumerate(
        c for c in FLOAT_COLUMNS if c in next(iter(results.values()))
    ):
        speeds = [times[ORT] / times[contender] for times in results.values()]
        axes.bar_label(axes.barh(rows + 0.2 * index, speeds, 0.2, label=contender), fmt=" %.2f")
    axes.set_yticks(rows + 0.3, list(results))
    axes.invert_yaxis()
    axes.margins(x=0.1)
    axes.set(xlabel="Speed relative to ONNX Runtime", title=f"{cpu_name()}, {THREADS} threads")
    figure.legend(loc="outside lower center", ncols=4)
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"some of {', '.join(MODELS)}")
    parser.add_argument("--batches", type=int, nargs="*", default=[1, 8])
    parser.add_argument("--seconds", type=float, default=3.0, help="for each model and batch")
    parser.add_argument("--no-costs", action="store_true", help="skip compile time and memory")
    parser.add_argument("--plot", help="an image file to write")
    parser.add_argument("--job", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    names = options.names or ["resnet50", "minilm", "bert", "minilm-int8"]
    for name in set(names) - set(MODELS):
        parser.error(f"there is no model {name!r}")
    os.environ["OMP_NUM_THREADS"] = str(THREADS)
    if options.job:
        return _job(options.job[0], names[0], Path(options.job[1]))

    results, rows = {}, []
    columns = (*FLOAT_COLUMNS, BRAIN, OPENVINO_BRAIN)
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            for batch in options.batches:
                times, error = _speeds(name, batch, Path(folder), options.seconds)
                results[label := f"{name}, batch {batch}"] = times
                cells = [format_seconds(times[c]) if c in times else "" for c in columns]
                peers = times[ORT], min(times[ORT], times.get(OPENVINO, times[ORT]))
                ratios = [f"{peer / times[OURS]:.2f}x" for peer in peers]
                rows.append([label, *cells, *ratios, f"{error:.0e}"])
        print(f"{cpu_name()}, {THREADS} threads\n")
        header = ["Model", *columns, f"Against {ORT}", "Against the faster", "Error"]
        print(markdown_table(header, rows), flush=True)
        if not options.no_costs:
            header = ["Model", "Weights", "Compiling", "Six gears"]
            header += ["Peak, compiling", "Peak, running", f"Peak, {ORT}"]
            print("\n" + markdown_table(header, [_costs(name, Path(folder)) for name in names]))
    if options.plot and results:
        _plot(results, options.plot)


if __name__ == "__main__":
    main()
