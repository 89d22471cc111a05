"""Runs another benchmark with our kernels and all peers held to AVX2.

python -m benchmarks.avx2 BENCHMARK [ARGUMENT...]
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

# The C library chooses its functions before a preloaded one starts.
TUNABLES = "glibc.cpu.hwcaps=-AVX512F,-AVX512VL,-AVX512BW"


def main(arguments: list[str]) -> int:
    if not arguments or arguments[0].startswith("-"):
        sys.exit(__doc__)
    variables = {**os.environ, "SOFT_NPU_ISA": "avx2", "GLIBC_TUNABLES": TUNABLES}
    # torch.compile would take code that it cached for another vector width, and give wrong values.
    variables["TORCHINDUCTOR_CACHE_DIR"] = str(Path("build/inductor-avx2").resolve())
    with tempfile.TemporaryDirectory() as folder:
        if "avx512f" in Path("/proc/cpuinfo").read_text():
            source = Path(__file__).with_name("hide_avx512.cpp")
            library = variables["LD_PRELOAD"] = f"{folder}/hide.so"
            compiler = os.environ.get("CXX", "c++")
            subprocess.run([compiler, "-O2", "-shared", "-fPIC", source, "-o", library], check=True)
        command = [sys.executable, "-m", f"benchmarks.{arguments[0]}", *arguments[1:]]
        return subprocess.run(command, env=variables, check=False).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
