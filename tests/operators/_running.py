"""Calling operators on the device."""

import contextlib
import hashlib

import torch

import cann_ops_nn  # noqa: F401
from tests.operators._contract import as_bytes, tensors_of


def results_of(operator, call):
    """What a call with npu arguments returns, and then the arguments that it wrote, on the CPU."""
    return [t.cpu() for t in tensors_of([call(operator.function), operator.written(call)])]


def expected_of(operator, call):
    """The same from the reference. The call's own tensors stay as they are."""
    own = operator.with_own_outputs(call)
    return tensors_of([own(operator.reference), operator.written(own)])


def check_against_reference(operator, call):
    with naming(call):
        got, want = results_of(operator, call.npu()), expected_of(operator, call)
        assert [(t.shape, t.dtype) for t in got] == [(t.shape, t.dtype) for t in want]
        operator.compare(call, got, want)


def digest(tensors):
    """Equal for equal bits, whatever the bits of a NaN are."""
    total = hashlib.sha256()
    for tensor in tensors:
        if tensor.is_floating_point() and tensor.element_size() > 1:
            tensor = torch.where(tensor.isnan(), torch.nan, tensor)
        total.update(as_bytes(tensor).numpy().tobytes())
    return total.hexdigest()


def digests_of(operator):
    with deterministic():
        return [digest(results_of(operator, call.npu())) for call in operator.seeded_samples()]


@contextlib.contextmanager
def naming(call):
    try:
        yield
    except AssertionError as error:
        raise AssertionError(f"{call}: {error}") from error


@contextlib.contextmanager
def deterministic():
    before = torch.are_deterministic_algorithms_enabled()
    torch.use_deterministic_algorithms(True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(before)


@contextlib.contextmanager
def threads(count):
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
