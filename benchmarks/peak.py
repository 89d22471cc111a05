"""The machine's limit for float32 products, and Cube's share of it.

python -m benchmarks.peak
"""

from __future__ import annotations

import ctypes
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import torch
import torch_npu  # noqa: F401

from benchmarks._measure import (
    cpu_name,
    format_seconds,
    has_native_bfloat16,
    kernel_isa,
    least_seconds,
    markdown_table,
)

THREADS, SIDE, CHAINS = 2, 1024, 12
# The multiply-adds of one instruction, and that instruction on the sum in register N.
INSTRUCTIONS = {
    ("avx512", torch.float32): (16, "vfmadd231ps %zmm14, %zmm15, %zmmN"),
    ("avx512", torch.bfloat16): (32, "vdpbf16ps %zmm14, %zmm15, %zmmN"),
    ("avx2", torch.float32): (8, "vfmadd231ps %ymm14, %ymm15, %ymmN"),
}
LOOP = """
extern "C" void spin(long steps) {{
#pragma omp parallel num_threads({threads}) firstprivate(steps)
  asm volatile("vzeroall; 1: {body}; dec %0; jnz 1b; vzeroupper" : "+r"(steps));
}}
"""


def _bare_instructions(width: int, instruction: str, folder: Path) -> Callable[[], object]:
    """As many multiply-adds as the product has, on registers alone."""
    body = "; ".join(instruction.replace("N", str(chain)) for chain in range(CHAINS))
    library = folder / f"{instruction.split()[0]}.so"
    command = [os.environ.get("CXX", "c++"), "-O2", "-fopenmp", "-shared", "-fPIC", "-xc++", "-"]
    source = LOOP.format(threads=THREADS, body=body.replace("%", "%%"))
    subprocess.run([*command, "-o", library], input=source, text=True, check=True)
    spin, steps = ctypes.CDLL(str(library)).spin, SIDE**3 // (width * CHAINS * THREADS)
    return lambda: spin(ctypes.c_long(steps))


def _row(dtype: torch.dtype, bare: Callable[[], object]) -> list[str]:
    x = torch.randn(SIDE, SIDE, dtype=dtype, device="npu")
    options = {"group_type": -1, "split_item": 2}
    cube = torch.ops.npu.npu_grouped_matmul.default
    times = least_seconds({"peak": bare, "cube": lambda: cube([x], [x], **options)}, 2)
    peak, share = 2e-9 * SIDE**3 / times["peak"], times["peak"] / times["cube"]
    return [str(dtype), f"{peak:.0f}", format_seconds(times["cube"]), f"{share:.0%}"]


def main() -> None:
    torch.set_num_threads(THREADS)
    isa = kernel_isa()
    with tempfile.TemporaryDirectory() as folder:
        rows = [
            _row(dtype, _bare_instructions(*instruction, Path(folder)))
            for (needs, dtype), instruction in INSTRUCTIONS.items()
            if needs == isa and (dtype == torch.float32 or has_native_bfloat16())
        ]
    if not rows:
        raise SystemExit(f"the peak is measured on avx512 and avx2, but the kernels use {isa}")
    print(f"{cpu_name()}, {isa}, {THREADS} threads\n")
    print(markdown_table(["Type", "Peak GFLOPS", f"Cube, {SIDE} cubed", "Share"], rows))


if __name__ == "__main__":
    main()
