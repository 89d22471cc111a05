"""The cost of atc's overflow watch: each default .om against a copy without the watch."""

from __future__ import annotations

import contextlib
import functools
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import cann_atc
from benchmarks import _runtimes, _section
from benchmarks._figures import Row
from benchmarks._measure import make_malloc_keep_memory, seconds_of
from benchmarks._models import MODELS, sample_inputs
from benchmarks._zoo import ARCHITECTURES
from cann_atc import _om

# Where a load's memory lies moves its time by more than the watch does.
_LOADS = 6
_SECONDS = 1.0  # For each load.
_LEAST_PAIRS = 4


def _without_watch(item: Any) -> Any:
    """A copy of a model's description, or of any part of it. Subgraphs lie within attributes."""
    if isinstance(item, list):
        return [_without_watch(each) for each in item]
    if not isinstance(item, dict):
        return item
    return {
        key: 0 if key == "watched" else _without_watch(value)
        for key, value in item.items()
        if key != "unstored"
    }


def write_unwatched(source: Path, target: Path) -> None:
    om = _om.read(source, verify=False)
    size = om.sizes["weights"]
    with source.open("rb") as old, target.open("wb") as new:
        old.seek(om.weights_offset)
        _om.write(new, _without_watch(om.model), [old.read(size)], size, om.plan)


def _pairs(models: list[cann_atc.Model], feeds: _runtimes.Feeds, seconds: float) -> list[Any]:
    """Pairs of times, one for each of the two models. They take it in turns to go first."""
    watched, plain = (functools.partial(model.run, feeds) for model in models)
    if not all(map(np.array_equal, watched(), plain())):
        raise SystemExit("the model gives other outputs without the watch")
    pairs: list[Any] = []
    deadline = time.perf_counter() + seconds
    while len(pairs) < _LEAST_PAIRS or time.perf_counter() < deadline:
        pairs.append([seconds_of(watched), seconds_of(plain)])
        pairs.append([seconds_of(plain), seconds_of(watched)][::-1])
    return pairs


def _loads(name: str, folder: Path, seconds: float) -> Iterator[list[Any]]:
    paths = [_runtimes.compile_model(name, folder / "watched", 1), folder / "plain.om"]
    write_unwatched(*paths)
    # Every load stays open, or the next would be given the same memory.
    with contextlib.ExitStack() as stack:
        for load in range(_LOADS):
            order = paths[::-1] if load % 2 else paths
            models = {path: stack.enter_context(cann_atc.load(path)) for path in order}
            yield _pairs([models[path] for path in paths], sample_inputs(name, 1), seconds)


def measure(options: _section.Options) -> Iterator[Row]:
    make_malloc_keep_memory()
    for name in filter(options.wants, (name for name in MODELS if name not in ARCHITECTURES)):
        with tempfile.TemporaryDirectory() as folder:
            loads = list(_loads(name, Path(folder), _SECONDS * options.patience))
        yield {"table": "watch", "label": name, "loads": loads}


if __name__ == "__main__":
    _section.main(measure, __doc__)
