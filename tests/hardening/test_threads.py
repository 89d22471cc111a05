"""Eight threads at once get the bits that one gets."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import cann_atc
from tests.atc._onnx import assert_close, classifier, model, normal, reference
from tests.operators._folders import all_operators
from tests.operators._running import deterministic, digest, results_of

THREADS = 8


def at_once(work):
    start = threading.Barrier(THREADS)

    def run(index):
        start.wait(60)
        return work(index)

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(run, range(THREADS)))


def test_every_operator():
    installed = [op for op in all_operators() if hasattr(op, "function")]  # Some are experimental.
    calls = [(op, call.npu()) for op in installed for call in op.seeded_samples()[:2]]

    def digest_of(operator, call):
        return digest(results_of(operator, operator.with_own_outputs(call)))

    def digests(thread):
        # Pairs of threads keep step, so calls meet both the same operator and others.
        first = thread // 2 * len(calls) // THREADS
        order = [*range(first, len(calls)), *range(first)]
        return {index: digest_of(*calls[index]) for index in order}

    with deterministic():
        alone = digests(0)
        assert at_once(digests) == [alone] * THREADS


def test_each_thread_reads_its_own_error():
    def fail(thread):
        x = torch.zeros(2, 2 * thread + 1, device=f"npu:{thread % torch.npu.device_count()}")
        for _ in range(200):
            with pytest.raises(RuntimeError, match=rf"\[2, {2 * thread + 1}\]"):
                torch.ops.cann_ops_nn.swiglu_group(x)

    at_once(fail)


def test_models_are_shared_loaded_and_unloaded():
    proto = classifier(size="48,48")  # Large enough for its kernels to ask for threads too.
    paths = [
        cann_atc.compile(proto, "gears", dynamic_batch_size="1,2,3"),
        cann_atc.compile(proto, "range", input_shape="input:1~3,3,48,48"),
    ]
    shared = list(map(cann_atc.load, paths))
    inputs = [normal(1 + thread % 3, 3, 48, 48, seed=thread) for thread in range(THREADS)]
    alone = [[loaded(x) for loaded in shared] for x in inputs]
    for x, outputs in zip(inputs, alone):
        assert_close(outputs, reference(proto, {"input": x}) * 2, 5e-3)

    def work(thread):
        for turn in range(20):
            with cann_atc.load(paths[turn % 2]) as own:
                for loaded in own, shared[turn % 2]:
                    np.testing.assert_array_equal(loaded(inputs[thread]), alone[thread][turn % 2])

    at_once(work)


def test_a_model_is_unloaded_while_it_runs():
    proto = model("(float[200,200] x) => (y) { y = MatMul(x, w) }", w=(200, 200))
    loaded, x = cann_atc.load(cann_atc.compile(proto, "m")), normal(200, 200)
    expected = loaded(x)

    def work(thread):
        with pytest.raises(cann_atc.ModelError, match="not loaded"):
            for turn in range(100_000):
                np.testing.assert_array_equal(loaded(x), expected)
                if (thread, turn) == (0, 5):
                    loaded.close()

    at_once(work)
