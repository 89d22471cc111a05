"""The times of a job, as printed lines and as a file."""

from __future__ import annotations

import dataclasses
import os
import statistics
import sys
from pathlib import Path

import numpy as np

from cann_atc._files import Spared, json_text, replacing
from cann_atc._log import say


@dataclasses.dataclass
class Summary:
    """Times are in milliseconds."""

    compute: list[float] = dataclasses.field(default_factory=list)
    to_device: list[float] = dataclasses.field(default_factory=list)
    to_host: list[float] = dataclasses.field(default_factory=list)
    batch_sizes: list[int] = dataclasses.field(default_factory=list)
    files: list[dict[str, list[str]]] = dataclasses.field(default_factory=list)

    def throughput(self) -> float:
        return 1000 * statistics.mean(self.batch_sizes) / statistics.fmean(self.compute)

    def show(self, with_copies: bool) -> None:
        say("[INFO] -----------------Performance Summary------------------")
        for name, figures in self._figures().items():
            if with_copies or name == "NPU_compute_time":
                listed = (f"{key} = {value}" for key, value in figures.items() if key != "count")
                say(f"[INFO] {name} (ms): {', '.join(listed)}")
        say(
            f"[INFO] throughput 1000*batchsize.mean({statistics.mean(self.batch_sizes)})"
            f"/NPU_compute_time.mean({statistics.fmean(self.compute)}): {self.throughput()}",
            "[INFO] ------------------------------------------------------",
        )

    def write(self, path: Path, spared: Spared) -> None:
        document = {
            "filesinfo": {str(number): files for number, files in enumerate(self.files)},
            **self._figures(),
            "throughput": self.throughput(),
            "npu_compute_time_list": self.compute,
            "args": sys.argv,
            "pid": os.getpid(),
        }
        with replacing(path, spared) as draft:
            draft.write_text(json_text(document))

    def _figures(self) -> dict[str, dict[str, float]]:
        return {
            "H2D_latency": _figures_of(self.to_device),
            "NPU_compute_time": _figures_of(self.compute),
            "D2H_latency": _figures_of(self.to_host),
        }


def _figures_of(times: list[float]) -> dict[str, float]:
    return {
        "min": min(times),
        "max": max(times),
        "mean": statistics.fmean(times),
        "median": statistics.median(times),
        "percentile(99%)": float(np.percentile(times, 99)),
        "count": len(times),
    }
