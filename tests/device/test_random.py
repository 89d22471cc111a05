import pytest
import torch
import torch.nn.functional as F
from torch.utils.checkpoint import checkpoint

DRAWS = [
    lambda device: torch.randn(40, device=device),
    lambda device: torch.randint(9, (40,), device=device),
    lambda device: torch.randperm(40, device=device),
    lambda device: torch.ones(40, device=device).multinomial(5),
    lambda device: F.dropout(torch.ones(40, device=device), 0.5),
]


def test_a_seed_gives_the_cpus_numbers_from_a_generator_of_its_own():
    cpu_state = torch.get_rng_state()
    on_npu = [draw("npu").cpu() for draw in DRAWS]
    assert torch.equal(torch.get_rng_state(), cpu_state)
    torch.testing.assert_close(on_npu, [draw("cpu") for draw in DRAWS], rtol=0, atol=0)


def test_states_are_per_device_and_restorable():
    states = torch.npu.random.get_rng_state_all()
    assert len(states) == torch.npu.device_count()
    assert (states[0].dtype, states[0].device.type) == (torch.uint8, "cpu")
    first = torch.rand(3, device="npu:1")
    assert torch.equal(torch.npu.get_rng_state(0), states[0])
    assert not torch.equal(torch.npu.get_rng_state("npu:1"), states[1])
    torch.npu.set_rng_state_all(states)
    assert torch.equal(torch.rand(3, device="npu:1"), first)
    torch.npu.manual_seed(7)
    assert [g.initial_seed() for g in torch.npu.default_generators[:2]] == [7, 0]


def test_explicit_generators():
    generator = torch.Generator("npu").manual_seed(3)
    twin = generator.clone_state()
    expected = torch.rand(5, generator=torch.Generator().manual_seed(3))
    for each in (generator, twin):
        assert torch.equal(torch.rand(5, device="npu", generator=each).cpu(), expected)
    with pytest.raises(RuntimeError, match="'npu' device type for generator"):
        torch.rand(1, device="npu", generator=torch.Generator())
    with pytest.raises(RuntimeError, match="'cpu' device type for generator"):
        torch.rand(1, generator=generator)


@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpointing_replays_dropout(reentrant):
    x = torch.ones(200, device="npu", requires_grad=True)
    y = checkpoint(lambda t: F.dropout(t) * t, x, use_reentrant=reentrant)
    y.sum().backward()
    assert torch.equal(x.grad, 2 * y)
