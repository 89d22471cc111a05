"""The general nodes give the same bits on any number of threads, and on AVX2 as on AVX-512."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import cann_atc
from benchmarks.nodes import cases, model_of

RUN = """
import pickle, sys
from cann_atc._runtime import load
with open("feeds", "rb") as file:
    results = [load(path).run(feeds)[0] for path, feeds in pickle.load(file)]
pickle.dump(results, sys.stdout.buffer)
"""


def results(isa, threads):
    settings = {**os.environ, "SOFT_NPU_ISA": isa, "OMP_NUM_THREADS": str(threads)}
    return pickle.loads(subprocess.check_output([sys.executable, "-c", RUN], env=settings))


@pytest.mark.full
def test_same_bits():
    chosen = cases()
    feeds = [
        (cann_atc.compile(model_of(case), str(index), precision_mode_v2="origin"), case.inputs)
        for index, case in enumerate(chosen)
    ]
    Path("feeds").write_bytes(pickle.dumps(feeds))
    flags = Path("/proc/cpuinfo").read_text().split()
    needs = {"avx512": "avx512vl", "avx2": "avx2", "neon": "asimd"}
    isas = [isa for isa, flag in needs.items() if flag in flags]
    plain = results("baseline", 1)
    expected = results(isas[0], 1) if isas else plain
    for case, ours, theirs in zip(chosen, plain, expected):
        slack = 1 if ours.dtype == np.uint8 else 1e-5 * abs(theirs.astype(float)).max()
        assert abs(ours.astype(float) - theirs).max() <= slack, case.name
    for isa in ("baseline", *isas):
        for case, ours, theirs in zip(
            chosen, results(isa, 3), plain if isa == "baseline" else expected
        ):
            assert ours.tobytes() == theirs.tobytes(), (isa, case.name)
