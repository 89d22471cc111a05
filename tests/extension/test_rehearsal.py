"""Tracing refuses what a real call would. tests/operators has each operator's bad inputs."""

import pytest
import torch
import torch_npu
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import ShapeEnv

import cann_ops_nn


def test_symbolic_sizes_are_checked_by_their_examples_and_gain_no_guard():
    mode = FakeTensorMode(shape_env=ShapeEnv())
    x, good, bad = (
        mode.from_tensor(torch.ones(shape, device="npu"), static_shapes=False)
        for shape in ((3, 8), (8,), (5,))
    )
    with mode:
        torch_npu.npu_rms_norm(x, good)
        assert not mode.shape_env.guards
        with pytest.raises(RuntimeError, match=r"gamma has shape \[5\]"):
            torch_npu.npu_rms_norm(x, bad)


def test_a_size_that_depends_on_data_is_left_to_the_real_call():
    with FakeTensorMode(shape_env=ShapeEnv()):
        x = torch.ones(4, 8, device="npu")
        chosen = x[x[:, 0].nonzero()[:, 0]]
        assert cann_ops_nn.swiglu_group(chosen).shape[1] == 4


def test_a_rehearsal_takes_no_memory():
    x = torch.empty(2**24, 2**14, device="meta")
    torch.npu.reset_peak_memory_stats()
    assert cann_ops_nn.swiglu_group(x).shape == (2**24, 2**13)
    assert torch.npu.max_memory_allocated() == torch.npu.memory_allocated()
