import torch
import torch_npu

ND, NZ = 2, 29


def test_a_copy_can_take_the_format_of_another_tensor():
    x = torch.randn(4, 6).npu().requires_grad_()
    tiled = torch_npu.npu_format_cast(x, torch_npu.npu_format_cast(torch.ones(2, 2).npu(), NZ))
    assert (torch_npu.get_npu_format(x), torch_npu.get_npu_format(tiled)) == (ND, NZ)
    assert torch.equal(tiled, x)
    tiled.backward(tiled.detach())
    assert torch.equal(x.grad, x)


def test_in_place():
    values, others = torch.randn(2, 4, 6)
    x = values.npu()
    assert torch_npu.npu_format_cast_(x, NZ) is x
    assert torch_npu.get_npu_format(x) == NZ and torch.equal(x.cpu(), values)
    assert torch_npu.npu_format_cast_(x, others.npu()) is x
    assert torch_npu.get_npu_format(x) == NZ and torch.equal(x.cpu(), others)
