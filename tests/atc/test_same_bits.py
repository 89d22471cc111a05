"""Models are right on each instruction set, with the same bits on all the vector ones."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import cann_atc
from benchmarks.nodes import cases, model_of
from tests.atc._onnx import assert_close, graph, graph_of, normal
from tests.operators.test_instruction_sets import usable_instruction_sets

RUN = """
import pickle, sys
from cann_atc._om.runtime import load
with open("feeds", "rb") as file:
    results = [load(path).run(feeds)[0] for path, feeds in pickle.load(file)]
pickle.dump(results, sys.stdout.buffer)
"""


def results(isa, threads):
    settings = {**os.environ, "SOFT_NPU_ISA": isa, "OMP_NUM_THREADS": str(threads)}
    return pickle.loads(subprocess.check_output([sys.executable, "-c", RUN], env=settings))


def test_few_rows_times_packed_weights():
    weights, feeds = normal(520, 1100), []
    for rows in 1, 5, 13, 50:
        inputs = {"x": normal(rows, 520)}
        proto = graph("y = MatMul(x, w)", inputs, w=weights)
        path = cann_atc.compile(proto, str(rows), precision_mode_v2="origin")
        assert [node["unit"] for node in graph_of(path)["nodes"]] == ["cube"]
        feeds.append((path, inputs))
    Path("feeds").write_bytes(pickle.dumps(feeds))
    expected = [(inputs["x"].astype(float) @ weights).astype(np.float32) for _, inputs in feeds]
    for isa in usable_instruction_sets():
        assert_close(results(isa, 2), expected)


def test_a_deterministic_model_sums_bfloat16_in_the_order_of_float32():
    x, w = (normal(64, 64, seed=s).astype(ml_dtypes.bfloat16).astype(np.float32) for s in (1, 2))
    proto = graph("[product] y = MatMul(x, w)", {"x": x}, w=w)
    Path("types").write_text("product::InputDtype:bfloat16,OutputDtype:float32")
    wide = cann_atc.compile(proto, "wide", precision_mode_v2="origin")
    narrow = cann_atc.compile(proto, "narrow", customize_dtypes="types", deterministic_level=2)
    assert np.array_equal(cann_atc.load(narrow)(x), cann_atc.load(wide)(x))


@pytest.mark.full
def test_same_bits():
    chosen = cases()
    feeds = [
        (cann_atc.compile(model_of(case), str(index), precision_mode_v2="origin"), case.inputs)
        for index, case in enumerate(chosen)
    ]
    Path("feeds").write_bytes(pickle.dumps(feeds))
    isas = [isa for isa in usable_instruction_sets() if isa != "baseline"]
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
