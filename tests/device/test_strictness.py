"""What a CPU allows and a card does not."""

import pytest
import torch


@pytest.mark.parametrize(
    "mix",
    [
        lambda x: x + torch.ones(2),
        lambda x: torch.ones(2) * x,
        lambda x: x + x.to("npu:1"),
        lambda x: x + x.to("npu:1")[0],
        lambda x: torch.cat([x, torch.ones(2)]),
        lambda x: torch.tensor(1.0).add_(x[0]),
        lambda x: torch.ones(2)[x.long()],
        lambda x: torch.add(x, x, out=torch.ones(2)),
        lambda x: torch.nn.Linear(2, 2)(x),
        lambda x: torch.nn.Embedding(2, 2).npu()(torch.tensor([0])),
    ],
)
def test_mixed_devices_raise(mix):
    with pytest.raises(RuntimeError, match=r"same device.* on (cpu|npu:0) and \w+ on (cpu|npu)"):
        mix(torch.ones(2, device="npu"))


def test_cpu_scalars_and_indices_are_allowed():
    x = torch.arange(3.0).npu()
    assert (torch.tensor(2.0) * x).tolist() == [0, 2, 4]
    x[torch.tensor([True, False, False])] = 7
    assert x[torch.tensor([2, 0])].tolist() == [2, 7]


def test_numpy_needs_a_copy():
    x = torch.ones(2, device="npu")
    with pytest.raises(TypeError, match="npu"):
        x.numpy()
    x.cpu().numpy()[:] = 0
    assert x.tolist() == [1, 1]


@pytest.mark.filterwarnings("ignore:An NPU does not cast")
def test_only_a_plain_cast_to_float64_gives_float32():
    x = torch.ones(2, device="npu")
    assert x.double().dtype == x.half().to(torch.float64).dtype == torch.float32
    wide = torch.tensor(2.0, dtype=torch.float64, device="npu", requires_grad=True)
    (x * wide).sum().backward()
    for tensor in (
        wide.double(),
        wide.grad,
        x.to("cpu", torch.float64),
        x.cpu().double(),
        x.float_power(2),
    ):
        assert tensor.dtype == torch.float64


def test_printing_shows_the_cpus_digits():
    for values in ([1e-3, 1.0000001], [1e-30, 1e30], [0.5, 123.456]):
        x = torch.tensor(values)
        assert repr(x.npu()) == repr(x)[:-1] + ", device='npu:0')"


def test_a_cast_can_make_a_tensor_contiguous():
    x = torch.ones(1, 2, 3, 4, device="npu")
    assert x.mT.to(torch.half, memory_format=torch.contiguous_format).is_contiguous()


def test_settings_and_forks(python):
    result = python(
        "settings_and_forks.py",
        SOFT_NPU_STRICT="1",
        SOFT_NPU_SOC="Ascend910B4",
        SOFT_NPU_MEMORY_LIMIT="8MiB",
        SOFT_NPU_DEVICE_COUNT="4",
        SOFT_NPU_AUTOLOAD="1",
    )
    assert result.stderr.count("does not cast to float64") == 1
