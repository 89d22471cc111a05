import pytest
import torch
import torch_npu

import cann_ops_nn

VALUE = 1 + 2**-11 + 2**-12 + 2**-20


@pytest.mark.parametrize(
    ("switches", "rounded"),
    [
        ({}, VALUE),
        ({"allow_hf32": True}, 1 + 2**-10),
        ({"cube_math_type": 2}, 1 + 2**-10),
        ({"cube_math_type": 0, "allow_hf32": True}, VALUE),
    ],
)
def test_the_switches_round_float32_operands(monkeypatch, switches, rounded):
    for name, value in switches.items():
        monkeypatch.setattr(torch_npu.npu.matmul, name, value)
    x, identity = torch.full((3, 20), VALUE).npu(), torch.eye(20).npu()
    assert (cann_ops_nn.fused_matmul(x, identity) == rounded).all()
    assert (cann_ops_nn.fused_matmul(identity, x.T) == rounded).all()


def test_use_fp16_refuses_bfloat16(monkeypatch):
    monkeypatch.setattr(torch_npu.npu.matmul, "cube_math_type", 2)
    x = torch.ones(2, 2).bfloat16().npu()
    with pytest.raises(RuntimeError, match="does not take bfloat16"):
        cann_ops_nn.fused_matmul(x, x)
