"""The names that servers, trainers and test files touch before their first step."""

import copy
import unittest

import pytest
import torch
import torch_npu
from torch_npu.testing.common_distributed import skipIfUnsupportMultiNPU
from torch_npu.testing.common_utils import SkipIfNotGteCANNVersion, create_dtype_tensor
from torch_npu.testing.decorator import Dtypes, Formats, instantiate_tests


@pytest.mark.parametrize(
    ("chip", "number", "cubes"),
    [
        ("Ascend910B2C", 222, 24),
        ("Ascend910_9362", 255, 24),
        ("Ascend950DT_9581", 260, 32),
        ("Ascend310P3Vir02", 202, 8),
        ("Ascend610", -1, 0),
    ],
)
def test_the_chips_number_and_cores(chip, number, cubes, monkeypatch):
    monkeypatch.setenv("SOFT_NPU_SOC", chip)
    assert torch.npu.get_soc_version() == number
    assert torch.npu.get_device_properties(0).cube_core_num == cubes


def test_capability(monkeypatch):
    assert torch.npu.get_device_capability() is None
    monkeypatch.setenv("TORCH_NPU_DEVICE_CAPABILITY", "8.6")
    assert torch.npu.get_device_capability() == (8, 6)
    monkeypatch.setenv("TORCH_NPU_DEVICE_CAPABILITY", "eight")
    with pytest.raises(ValueError, match="TORCH_NPU_DEVICE_CAPABILITY is 'eight'"):
        torch.npu.get_device_capability()


def test_what_waits_for_the_device_and_what_a_server_imports(python):
    python("""
        import torch, torch_npu, torchair
        from torch_npu.op_plugin.atb._atb_ops import _register_atb_extensions
        from torch_npu.profiler import dynamic_profile
        from torch_npu.profiler.profiler import analyse
        calls = []
        torch.npu._lazy_call(lambda: calls.append(1))
        assert not calls
        torch.ones(1, device="npu")
        torch.npu._lazy_call(lambda: calls.append(2))
        assert calls == [1, 2]
    """)


def test_torchair_runs_the_graph():
    import torchair

    config = torchair.CompilerConfig()
    config.experimental_config.frozen_parameter = True
    assert config.experimental_config.frozen_parameter is True
    backend = torchair.get_npu_backend(compiler_config=config)
    compiled = torch.compile(lambda x: x * 2 + 1, backend=backend, fullgraph=True)
    assert compiled(torch.ones(2, device="npu")).tolist() == [3, 3]


def test_marks_show_in_a_profile():
    mstx = torch.npu.mstx
    with torch.profiler.profile() as profile:
        outer = mstx.range_start("outer")
        assert [mstx.range_push("a"), mstx.range_push("b")] == [0, 1]
        mstx.mstx_range("call")(mstx.mark)("point")
        assert [mstx.range_pop() for _ in range(3)] == [1, 0, -1]
        mstx.range_end(outer)
    parents = {event.name: event.cpu_parent and event.cpu_parent.name for event in profile.events()}
    assert [parents[name] for name in ("point", "call", "b", "a")] == ["call", "b", "a", "outer"]


def test_swapped_memory_is_not_counted():
    before = torch.npu.memory_allocated()
    state = torch_npu.empty_with_swapped_memory([256, 256], dtype=torch.float16)
    assert torch.npu.memory_allocated() == before and state.is_npu
    assert state.fill_(2).add_(1).float().sum().item() == 3 * 256 * 256


def test_formats(monkeypatch):
    tiled = torch_npu.empty_with_format((16, 16), acl_format=29)
    layer = torch.nn.ParameterList([tiled])
    for tensor in tiled, copy.deepcopy(tiled), copy.deepcopy(layer)[0]:
        assert torch_npu.get_npu_format(tensor) == 29
    assert torch_npu.get_npu_format(torch_npu.npu_format_cast(tiled[0], 29)) == 2
    with pytest.raises(RuntimeError, match="Ascend950 lacks"):
        torch_npu.npu_format_cast(tiled, 3)
    monkeypatch.setenv("SOFT_NPU_SOC", "Ascend910B2")
    assert torch_npu.get_npu_format(torch_npu.npu_format_cast(tiled, 3)) == 3


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("SGD", {"momentum": 0.9, "nesterov": True}),
        ("Adam", {"weight_decay": 0.1}),
        ("RMSprop", {"momentum": 0.5, "centered": True}),
        ("Adadelta", {"rho": 0.8}),
    ],
)
def test_fused_optimisers_take_torchs_steps(name, options):
    def trained(kind, device):
        weight = torch.nn.Parameter(torch.arange(1.0, 5.0, device=device))
        optimizer = kind([weight], lr=0.1, **options)
        for _ in range(3):
            weight.square().sum().backward()
            optimizer.step()
            optimizer.zero_grad()
        return weight

    ours = trained(getattr(torch_npu.optim, f"NpuFused{name}"), "npu")
    torch.testing.assert_close(ours.cpu(), trained(getattr(torch.optim, name), "cpu"))
    assert ours.grad.tolist() == [0] * 4


def test_the_helpers_for_tests():
    seen = []

    @instantiate_tests
    class Cases(unittest.TestCase):
        @Dtypes(torch.half, torch.bool)
        @Formats(0, 2)
        def test_each(self, device, dtype, npu_format):
            host, moved = create_dtype_tensor((40,), dtype, npu_format, no_zero=True)
            assert host.all() and torch.equal(host, moved.cpu())
            seen.append((moved.device.type == device, host.dtype, npu_format))

        @skipIfUnsupportMultiNPU(1000)
        def test_many(self):
            self.fail()

        @SkipIfNotGteCANNVersion("9.2.RC1")
        def test_newer(self):
            self.fail()

        @SkipIfNotGteCANNVersion("9.1.RC1")
        def test_older(self):
            seen.append("older")

    result = unittest.defaultTestLoader.loadTestsFromTestCase(Cases).run(unittest.TestResult())
    assert result.wasSuccessful() and len(result.skipped) == 2
    assert len(set(seen)) == 5 and hasattr(Cases, "test_each_float16_2")
