"""Every operator against the faster of eager torch and torch.compile, on CPU tensors.

python -m benchmarks.operators [WORD ...] [--plot FILE]
"""

from __future__ import annotations

import argparse
import dataclasses
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

import cann_ops_nn  # noqa: F401
from benchmarks import _measure
from tests.operators._contract import tensors_of
from tests.operators._folders import all_operators


@dataclasses.dataclass
class Row:
    operator: Any
    workload: Any
    rows: int
    shape: str = ""
    seconds: dict[str, float] = dataclasses.field(default_factory=dict)
    seconds_with_kept_memory: dict[str, float] = dataclasses.field(default_factory=dict)

    @property
    def label(self) -> str:
        return f"{self.workload.name} {self.shape}"


def _runner(function: Callable[..., Any], call: Any, backward: bool) -> Callable[[], Any]:
    args, kwargs = call.args, call.kwargs
    if not backward:
        return lambda: function(*args, **kwargs)
    leaves = [t.requires_grad_() for t in call.tensors() if t.is_floating_point()]
    grad = torch.ones_like(tensors_of(function(*args, **kwargs))[0])
    return lambda: torch.autograd.grad(tensors_of(function(*args, **kwargs))[0], leaves, grad)


def _copy_of(byte_count: int) -> Callable[[], Any]:
    """Reads half of the bytes and writes the other half, in memory that has been touched."""
    source, target = (torch.ones(max(byte_count // 8, 1), device="npu") for _ in range(2))
    return lambda: target.copy_(source)


def _contenders(row: Row) -> dict[str, Callable[[], Any]]:
    torch.manual_seed(0)
    torch.compiler.reset()
    call, formula, backward = (
        row.workload.make(row.rows),
        row.workload.formula,
        row.workload.backward,
    )
    row.shape = "x".join(map(str, call.tensors()[0].shape))
    on_device = call.npu()
    moved = [*call.tensors(), *tensors_of(on_device(row.operator.function))]
    if backward:  # It reads the inputs again and a gradient, and writes the inputs' gradients.
        moved += [*moved, *call.tensors()]
    return {
        "ours": _runner(row.operator.function, on_device, backward),
        "eager": _runner(formula, call, backward),
        "compiled": _runner(torch.compile(formula, dynamic=False), call, backward),
        "copy": _copy_of(sum(tensor.nbytes for tensor in moved)),
    }


def _require_same_work(row: Row, contenders: dict[str, Callable[[], Any]]) -> None:
    """A loose comparison, since the peer may round as it likes; the tests hold the exact one."""
    ours = tensors_of(contenders["ours"]())[0].cpu()
    for name in "eager", "compiled":
        theirs = tensors_of(contenders[name]())[0].reshape(ours.shape)
        if ours.is_floating_point():
            error = (ours.float() - theirs.float()).norm() / theirs.float().norm()
        else:
            error = (ours.long() != theirs.long()).float().mean()
        if not error < 0.1:
            sys.exit(f"{row.label}: the {name} formula gives other values (error {error:.2g})")


def _speed_up(seconds: dict[str, float]) -> float:
    return min(seconds["eager"], seconds["compiled"]) / seconds["ours"]


def _copies(seconds: dict[str, float]) -> float:
    return seconds["ours"] / seconds["copy"]


def _table(rows: list[Row]) -> str:
    header = [
        "Work, first input",
        "Ours",
        "Eager",
        "Compiled",
        "Speed-up",
        "Malloc keeps",
        "Copies",
    ]
    cells = [
        [
            row.label,
            *(_measure.format_seconds(row.seconds[name]) for name in ("ours", "eager", "compiled")),
            f"{_speed_up(row.seconds):.2f}x",
            f"{_speed_up(row.seconds_with_kept_memory):.2f}x",
            f"{_copies(row.seconds):.2f}",
        ]
        for row in rows
    ]
    return _measure.markdown_table(header, cells)


def _plot(rows: list[Row], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 1.2 + 0.17 * len(rows)), layout="constrained")
    axes = figure.subplots()
    labels = [row.label for row in rows]
    axes.barh(labels, [_speed_up(row.seconds) - 1 for row in rows], left=1, label="default malloc")
    kept = [_speed_up(row.seconds_with_kept_memory) for row in rows]
    axes.plot(kept, labels, "k|", markeredgewidth=2, label="malloc keeps its memory")
    axes.axvline(1, color="grey")
    axes.set(xscale="log", ylim=(len(rows) - 0.5, -0.5))
    axes.set_xlabel("Speed-up over the faster of eager torch and torch.compile")
    axes.set_xticks(ticks := [0.5, 1, 2, 3, 5, 10, 20, 50], [f"{tick}x" for tick in ticks])
    axes.tick_params(axis="y", labelsize=8)
    axes.grid(axis="x", alpha=0.3)
    figure.legend(loc="outside upper right", ncols=2)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the rows whose name holds one of these")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seconds", type=float, default=0.5, help="to measure each row for")
    parser.add_argument("--plot", type=Path, default=Path("build/operators.png"))
    parser.add_argument("--check", action="store_true", help="check the peers and time nothing")
    options = parser.parse_args()
    torch.set_num_threads(options.threads)

    rows = [
        Row(operator, workload, count)
        for operator in all_operators()
        for workload in operator.workloads
        for count in workload.rows
        if not options.words or any(word in workload.name for word in options.words)
    ]
    if not rows:
        parser.error(f"no row has a name with any of {options.words}")
    for row in rows:
        contenders = _contenders(row)
        _require_same_work(row, contenders)
        if options.check:
            print(row.label, file=sys.stderr)
            continue
        row.seconds = _measure.least_seconds(contenders, options.seconds)
        figures = f"{_speed_up(row.seconds):.2f}x, {_copies(row.seconds):.2f} copies"
        print(f"{row.label}: {figures}", file=sys.stderr)
    if options.check:
        return
    _measure.make_malloc_keep_memory()
    for row in rows:
        row.seconds_with_kept_memory = _measure.least_seconds(_contenders(row), options.seconds)
    print(f"{_measure.cpu_name()}, {options.threads} threads, torch {torch.__version__}\n")
    print(_table(rows))
    _plot(rows, options.plot)


if __name__ == "__main__":
    main()
