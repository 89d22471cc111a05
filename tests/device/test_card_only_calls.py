"""Calls that a card takes and torch's CPU kernels refuse, against the CPU in wider types."""

import pytest
import torch
import torch.nn.functional as F


def check_with_gradient(ours, theirs, x, tolerance=2e-3):
    results = []
    for function, leaf in (ours, x.npu()), (theirs, x.float().clone()):
        result = function(leaf.requires_grad_())
        weights = torch.linspace(1, 2, result.numel()).view(result.shape).to(result)
        results.append((result, *torch.autograd.grad(result, leaf, weights)))
    assert results[0][1].dtype == x.dtype
    for found, wanted in zip(*results):
        torch.testing.assert_close(found.cpu().float(), wanted, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize(
    ("loss", "shape", "target_shape"),
    [
        (F.cross_entropy, (4, 8), (4,)),
        (F.nll_loss, (2, 8, 3, 3), (2, 3, 3)),
        (F.multilabel_margin_loss, (4, 8), (4, 8)),
    ],
)
@pytest.mark.parametrize("dtype", [torch.float16, torch.float32])
def test_int32_targets(loss, shape, target_shape, dtype):
    target, x = torch.randint(8, target_shape), torch.randn(shape).to(dtype)
    check_with_gradient(lambda x: loss(x, target.int().npu()), lambda x: loss(x, target), x)


@pytest.mark.parametrize("name", ["softmax", "log_softmax"])
def test_softmax_from_half_to_float(name):
    x, widening = torch.randn(4, 8).half(), getattr(torch, f"_{name}")
    assert widening(x.npu(), -1, True).dtype == torch.float32
    check_with_gradient(lambda x: widening(x, -1, True), lambda x: getattr(x, name)(-1), x)


def test_cdist_in_float16():
    other = torch.randn(5, 8).half()
    distances = (lambda x: torch.cdist(x, other.npu()), lambda x: torch.cdist(x, other.float()))
    check_with_gradient(*distances, torch.randn(4, 8).half())


@pytest.mark.skipif(not hasattr(torch.ops.aten.mm, "dtype"), reason="torch has no out_dtype")
@pytest.mark.parametrize("name", ["mm", "bmm", "addmm", "baddbmm"])
def test_products_with_out_dtype(name):
    product, shape = getattr(torch, name), (2, 8, 8) if "b" in name else (8, 8)
    operands = [(300 * torch.randn(shape)).half() for _ in range(3 if "add" in name else 2)]
    factors = {"alpha": 2, "beta": 3} if "add" in name else {}
    wanted = product(*(each.double() for each in operands), **factors).float()
    on_device = [each.npu() for each in operands]
    for out in {}, {"out": torch.empty(0, device="npu")}:
        found = product(*on_device, out_dtype=torch.float32, **factors, **out)
        torch.testing.assert_close(out.get("out", found).cpu(), wanted, rtol=1e-5, atol=0.5)
    with pytest.raises(RuntimeError, match=r"out_dtype is torch\.bfloat16"):
        product(*on_device, out_dtype=torch.bfloat16)


def test_batch_norm_elemt_into_out():
    x, ones, out = torch.randn(4, 8), torch.ones(8, device="npu"), torch.empty(0, device="npu")
    torch.batch_norm_elemt(x.npu(), ones, ones * 3, ones, ones * 2, 1e-5, out=out)
    torch.testing.assert_close(out.cpu(), (x - 1) * 2 + 3)


def test_deterministic_mode_fills_new_tensors():
    torch.use_deterministic_algorithms(True)
    try:
        assert torch.empty_strided((2, 3), (1, 4), device="npu").isnan().all()
        assert torch.empty(2, dtype=torch.int16, device="npu").tolist() == [32767] * 2
        assert torch.empty(2, dtype=torch.float8_e4m3fn, device="npu").cpu().float().isnan().all()
    finally:
        torch.use_deterministic_algorithms(False)
