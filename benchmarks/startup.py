"""What compiling on first use costs, each in a new process.

python -m benchmarks.startup
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile

from benchmarks import _measure

_TIMED = "import time\n{}\nstart = time.perf_counter()\n{}\nprint(time.perf_counter() - start)"
_EMPTY_MODULE = "load_inline('empty', 'int answer() { return 0; }', functions='answer')"


def _seconds(cache: str, before: str, timed: str, runs: int = 1) -> float:
    command = [sys.executable, "-c", _TIMED.format(before, timed)]
    folder = os.path.dirname(sys.executable)  # torch looks for ninja on the path.
    path = os.pathsep.join([folder, os.environ["PATH"]])
    environment = {**os.environ, "TORCH_EXTENSIONS_DIR": cache, "PATH": path}
    outputs = [subprocess.check_output(command, env=environment) for _ in range(runs)]
    return min(float(output.split()[-1]) for output in outputs)


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        ready = "import torch, cann_ops_nn; x = torch.ones(2, 2).npu()"
        inline = "from torch.utils.cpp_extension import load_inline"
        seconds = {
            "First `import cann_ops_nn`": _seconds(cache, "import torch", "import cann_ops_nn"),
            "Later ones": _seconds(cache, "import torch", "import cann_ops_nn", runs=3),
            "`import torch`": _seconds(cache, "", "import torch", runs=3),
            "First call of `swiglu_group`": _seconds(cache, ready, "cann_ops_nn.swiglu_group(x)"),
            "Compiling an empty `torch/extension.h` module": _seconds(cache, inline, _EMPTY_MODULE),
        }
    rows = [[name, _measure.format_seconds(time)] for name, time in seconds.items()]
    print(_measure.markdown_table(["Step", "Time"], rows))


if __name__ == "__main__":
    main()
