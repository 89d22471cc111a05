import pytest
import torch
import torch_npu

from tests.operators._folders import cases_of

_, BACKWARD = cases_of("npu_rotary_mul").OPERATORS


def test_constant_tables_give_the_same_input_gradient():
    for call in BACKWARD.seeded_samples():
        grad, x, *rest = call.npu().args
        want = torch_npu.npu_rotary_mul_backward(grad, x, *rest)[0]
        torch_npu.npu_rotary_mul(x.requires_grad_(), *rest).backward(grad)
        assert torch.equal(x.grad, want)


def test_an_older_chip_refuses_wide_heads(monkeypatch):
    wide = torch.ones(1, 1, 1, 896).npu()
    assert torch_npu.npu_rotary_mul(wide, wide, wide).max() == 2
    monkeypatch.setenv("SOFT_NPU_SOC", "Ascend910B1")
    assert torch_npu.npu_rotary_mul(*[wide[..., :894]] * 3).max() == 2
    with pytest.raises(RuntimeError, match="below 896 on Ascend910B1"):
        torch_npu.npu_rotary_mul(wide, wide, wide)


@pytest.mark.parametrize("mode", ["quarter", "interleave-half"])
def test_an_older_chip_has_only_two_modes(monkeypatch, mode):
    monkeypatch.setenv("SOFT_NPU_SOC", "Ascend910B1")
    x = torch.ones(1, 1, 1, 8).npu()
    with pytest.raises(RuntimeError, match="needs an Ascend950"):
        torch_npu.npu_rotary_mul(x, x, x, mode)
