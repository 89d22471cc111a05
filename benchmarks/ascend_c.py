"""What an Ascend C operator costs: to build, to run, and to check."""

from __future__ import annotations

import functools
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks import _section
from benchmarks._figures import OURS, Row
from benchmarks._measure import (
    Contenders,
    make_malloc_keep_memory,
    process_cost,
    seconds_of,
    take_turns,
)

_ELEMENTS = 4_000_000
_TENSOR_BYTES = 2 * 4 * _ELEMENTS  # The input and the output.
_SECONDS = 3.0
_JOB = "import sys, benchmarks.ascend_c as own; own.run_once(*sys.argv[1:])"


def _operator(folder: str | Path, is_checked: bool) -> Any:
    import cann_ops_nn
    from cann_toolkit import _acl

    _acl.library().softNpuSetChecks(is_checked)
    return cann_ops_nn.load_operator(folder)


def run_once(folder: str, checker: str) -> None:
    """In a process of its own, whose peak memory is the result."""
    import torch

    _operator(folder, checker == "on")(torch.ones(_ELEMENTS, device="npu"), alpha=2.5)


def measure(options: _section.Options) -> Iterator[Row]:
    import torch

    import cann_ops_nn  # noqa: F401

    make_malloc_keep_memory()
    x = torch.randn(_ELEMENTS)
    on_device = x.to("npu")
    with tempfile.TemporaryDirectory() as scratch:
        new = [sys.executable, "-m", "cann_cli", "new", "--ascend-c", "bench/scale"]
        subprocess.run(new, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
        folder = Path(scratch, "bench/scale")  # Its path is new, so no cache has it.
        os.environ["CCACHE_DISABLE"] = "1"
        seconds = seconds_of(lambda: _operator(folder, True)(on_device[:8]))
        if options.wants(label := "The first call, with host and kernel to compile"):
            yield {"table": "ascend-c", "label": label, "seconds": seconds}

        for checker in "off", "on":
            if options.wants(label := f"A call, with the checker {checker}"):
                operator = _operator(folder, checker == "on")
                torch.testing.assert_close(operator(on_device, alpha=2.5).cpu(), x * 2.5)
                contenders: Contenders = {
                    OURS: functools.partial(operator, on_device, alpha=2.5),
                    "eager": lambda: x * 2.5,
                }
                turns = take_turns(contenders, _SECONDS * options.patience)
                yield {"table": "ascend-c", "label": label, "turns": turns}

        if options.wants(label := "The checker's memory"):
            off, on = (
                process_cost([sys.executable, "-c", _JOB, folder, each])[1]
                for each in ("off", "on")
            )
            yield {
                "table": "ascend-c",
                "label": label,
                "bytes": max(on - off, 0),
                "tensor_bytes": _TENSOR_BYTES,
            }


if __name__ == "__main__":
    _section.main(measure, __doc__)
