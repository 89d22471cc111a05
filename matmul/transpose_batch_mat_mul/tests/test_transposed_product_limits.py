"""What depends on the chip, or on a weight's format."""

import pytest
import torch
import torch_npu

import cann_ops_nn


@pytest.mark.parametrize(
    ("x2_shape", "options"),
    [((2, 1, 65536), {}), ((2, 4, 1), {"perm_x2": [0, 2, 1], "batch_split_factor": 2})],
)
def test_older_chips_take_less(monkeypatch, x2_shape, options):
    x1, x2 = torch.ones(1, 2, 1).npu(), torch.ones(x2_shape).npu()
    assert (cann_ops_nn.transpose_batch_mat_mul(x1, x2, **options) == 1).all()
    monkeypatch.setenv("SOFT_NPU_SOC", "Ascend910B3")
    with pytest.raises(RuntimeError, match=r"65535.*Ascend950"):
        cann_ops_nn.transpose_batch_mat_mul(x1, x2, **options)


def test_a_tiled_weight_must_have_16_bits():
    x1, x2 = torch.ones(3, 2, 16).npu(), torch.ones(2, 16, 16).npu()
    y = cann_ops_nn.transpose_batch_mat_mul(x1.half(), torch_npu.npu_format_cast(x2.half(), 29))
    assert (y == 16).all()
    with pytest.raises(RuntimeError, match="x1 has dtype float32"):
        cann_ops_nn.transpose_batch_mat_mul(x1, torch_npu.npu_format_cast(x2, 29))
