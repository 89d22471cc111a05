"""The kernel for masks draws the CPU's numbers, and leaves the generator as the CPU does."""

import pytest
import torch
import torch_npu  # noqa: F401


def draws(device, dtype, skipped, count, probability):
    generator = torch.Generator(device).manual_seed(count)
    torch.rand(skipped, generator=generator, device=device)  # One word each, so it may be odd.
    masks = [
        torch.empty(count, dtype=dtype, device=device).bernoulli_(probability, generator=generator)
        for _ in range(2)
    ]
    return [*masks, torch.rand(700, generator=generator, device=device)]


@pytest.mark.parametrize("skipped", [0, 1, 2, 623, 624])
@pytest.mark.parametrize("count", [2048, 2496, 2497, 10_001])
@pytest.mark.parametrize(
    ("dtype", "probability"),
    [(torch.bool, 0.9), (torch.float32, 1e-3), (torch.bfloat16, 1.0), (torch.float16, 0.0)],
)
def test_the_numbers_are_the_cpu_s(dtype, probability, count, skipped):
    ours, theirs = (draws(device, dtype, skipped, count, probability) for device in ("npu", "cpu"))
    assert all(torch.equal(a.cpu(), b) for a, b in zip(ours, theirs))


@pytest.mark.parametrize("view", [lambda x: x.permute(2, 0, 1), lambda x: x[:, ::2]])
def test_any_layout_is_filled_in_the_cpu_s_order(view):
    def filled(device):
        torch.manual_seed(3)
        whole = torch.zeros(9, 50, 31, device=device)
        view(whole).bernoulli_(0.4)
        return whole.cpu()

    assert torch.equal(filled("npu"), filled("cpu"))


def test_a_probability_above_one_is_refused():
    with pytest.raises(RuntimeError, match="expects p to be in"):
        torch.empty(5000, device="npu").bernoulli_(1.5)
