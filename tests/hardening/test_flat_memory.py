"""Calls that succeed and calls that fail leave no memory behind."""

import contextlib
import gc
import itertools
import sys
from pathlib import Path

import acl
import pytest
import torch

import cann_atc
import cann_ops_nn
from tests.atc._onnx import classifier, model, normal
from tests.hardening._memory import allocated_bytes, resident_bytes


@contextlib.contextmanager
def refused(kind):
    try:
        yield
    except kind:
        return
    raise AssertionError("the call did not fail")


def operator():
    x = torch.ones(16, 16, device="npu")
    return lambda: cann_ops_nn.swiglu_group(x)


def failing_operator():
    x = torch.ones(16, 16, device="npu")
    integers = x.int()

    def call():
        with refused(RuntimeError):
            cann_ops_nn.swiglu_group(integers)

    return call


def backward():
    x = torch.ones(16, 16, device="npu", requires_grad=True)
    return lambda: torch.autograd.grad(cann_ops_nn.swiglu_group(x).sum(), x)


def streams_that_never_wait():
    cache, side = torch.zeros(110_000, 2, device="npu"), torch.npu.Stream()
    host, rows = torch.ones(110_000, 2).pin_memory(), itertools.count()

    def call():
        row = next(rows)  # Every call touches new bytes.
        cache[row].copy_(host[row], non_blocking=True)
        side.wait_stream(torch.npu.current_stream())
        with torch.npu.stream(side):
            cache[row] + 1

    return call


def graphs():
    x = torch.ones(4, device="npu")

    def call():
        graph = torch.npu.NPUGraph()
        with torch.npu.graph(graph):
            (x + 1).sum()
        graph.replay()

    return call


def gears():
    loaded = cann_atc.load(cann_atc.compile(classifier(), "m", dynamic_batch_size="1,2"))
    inputs = [normal(1, 3, 8, 8), normal(2, 3, 8, 8)]
    return lambda: (inputs.reverse(), loaded(inputs[0]))


def open_shapes_and_a_failing_node():
    proto = model("(int64[N] i) => (y) { g = Gather(w, i) y = Softmax(g) }", w=(4, 4))
    loaded = cann_atc.load(cann_atc.compile(proto, "m", input_shape="i:-1"))

    def call():
        loaded([1, 2, 3])
        with refused(cann_atc.ModelError):
            loaded([4])

    return call


def loading():
    cann_atc.compile(model("(float[2,4] x) => (y) { y = MatMul(x, w) }", w=(4, 4)), "m")
    Path("bad.om").write_bytes(Path("m.om").read_bytes()[:-1] + b"?")
    acl.rt.set_device(0)

    def call():
        assert acl.mdl.unload(acl.mdl.load_from_file("m.om")[0]) == 0
        assert acl.mdl.load_from_file("bad.om")[1] == 145006

    return call


def handles():
    acl.rt.set_device(0)

    def call():
        address, stream = acl.rt.malloc(1000, 0)[0], acl.rt.create_stream()[0]
        buffer, dataset = acl.create_data_buffer(address, 1000), acl.mdl.create_dataset()
        desc = acl.create_tensor_desc(0, [250], 2)
        acl.mdl.add_dataset_buffer(dataset, buffer)
        acl.mdl.set_dataset_tensor_desc(dataset, desc, 0)
        acl.destroy_tensor_desc(desc)
        for destroy, handle in (
            (acl.mdl.destroy_dataset, dataset),
            (acl.destroy_data_buffer, buffer),
            (acl.rt.destroy_stream, stream),
            (acl.rt.free, address),
        ):
            assert destroy(handle) == 0 and destroy(handle) != 0

    return call


def held():
    gc.collect()
    return (
        allocated_bytes(),
        sys.getallocatedblocks(),
        resident_bytes(),
        torch.npu.memory_reserved(),
    )


@pytest.mark.parametrize("count", [3_000, pytest.param(100_000, marks=pytest.mark.full)])
@pytest.mark.parametrize(
    "make",
    [
        *(operator, failing_operator, backward, streams_that_never_wait, graphs),
        *(gears, open_shapes_and_a_failing_node, loading, handles),
    ],
)
@pytest.mark.thorough
def test_memory_is_flat(make, count):
    call = make()
    for _ in range(300):
        call()
    before = held()
    for _ in range(count):
        call()
    heap, objects, resident, device = (new - old for new, old in zip(held(), before))
    # The smallest leak, of 32 bytes or one object a call, is over these even in the short run.
    assert heap < 64 << 10 and objects < 1000
    assert resident < 8 << 20 and device <= 0
