"""torch.npu and the rest of torch_npu's surface."""

import csv
import importlib.util
import json
import threading
import time
import unittest

import pytest
import torch
import torch_npu


def test_one_module_under_both_names():
    from torch.npu.amp import GradScaler
    from torch_npu.npu.amp import GradScaler as SameScaler

    assert torch.npu is torch_npu.npu is torch.get_device_module() and GradScaler is SameScaler
    assert torch.accelerator.current_accelerator().type == "npu"
    assert torch.npu.is_available() and torch.npu.is_bf16_supported()
    assert torch_npu.__version__.startswith(torch.__version__.partition("+")[0])
    assert torch_npu.utils.get_cann_version().startswith("9.1.")
    assert (torch_npu.bfloat16, torch_npu.hifloat8, torch_npu.float4_e2m1fn_x2) == (283, 290, 296)
    assert torch_npu.get_npu_format(torch.ones(1).npu()) == torch_npu.Format.ND == 2


@pytest.mark.parametrize("device", [3, "npu:3", torch.device("npu", 3)])
def test_the_current_device_is_scoped_and_per_thread(device):
    seen = []
    with torch.npu.device(device):
        assert torch.npu.current_device() == 3
        assert torch.ones(1).npu().device.index == torch.rand(1, device="npu").device.index == 3
        assert (torch.ones(1, device="npu:1") + 1).device.index == 1
        thread = threading.Thread(target=lambda: seen.append(torch.npu.current_device()))
        thread.start()
        thread.join()
    assert seen == [0] and torch.npu.current_device() == 0


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: torch.npu.set_device(8), RuntimeError, "npu:8.*count is 8"),
        (lambda: torch.npu.set_device(256), RuntimeError, "npu:256"),
        (lambda: torch.npu.set_device("cpu"), ValueError, "npu device"),
        (lambda: torch.npu.set_device(1.5), TypeError, "device must be"),
        (lambda: torch.ones(1, device="npu:8"), RuntimeError, "npu:8"),
        (lambda: torch.ones(1, device="npu:200"), RuntimeError, "npu:200|index"),
        (lambda: torch.npu.memory_stats(-2), RuntimeError, "npu:-2"),
        (lambda: torch.npu.set_per_process_memory_fraction(2.0), ValueError, "fraction"),
        (lambda: torch.npu.set_rng_state(torch.zeros(3, dtype=torch.uint8)), RuntimeError, "size"),
        (lambda: torch.npu.Event().elapsed_time(torch.npu.Event()), RuntimeError, "enable_timing"),
        (lambda: torch_npu.get_npu_format(torch.ones(1)), ValueError, "tensor is on cpu"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_streams_and_events():
    default, side = torch.npu.current_stream(), torch.npu.Stream()
    assert default == torch.npu.default_stream() != side != torch.npu.Stream()
    start, end = (torch.npu.Event(enable_timing=True) for _ in range(2))
    side.wait_stream(default)
    with torch.npu.stream(side):
        assert torch.npu.current_stream() == side
        start.record()
        x = torch.ones(2, device="npu")
        time.sleep(0.01)
        assert side.record_event(end) is end
    x.record_stream(default)
    default.wait_event(end)
    end.synchronize()
    torch.npu.synchronize()
    assert end.query() and side.query() and start.elapsed_time(end) >= 10
    with torch.npu.stream(torch.npu.Stream(2)):
        assert torch.npu.current_device() == 2
    assert torch.npu.current_stream() == default


def test_legacy_tensor_types():
    x = torch.npu.FloatTensor([1, 2])
    assert (x.device.type, x.tolist(), torch.npu.LongTensor(2, 3).shape) == ("npu", [1, 2], (2, 3))
    assert isinstance(x, torch.npu.FloatTensor) and not isinstance(x.cpu(), torch.npu.FloatTensor)
    assert x.cpu().type(torch.npu.HalfTensor).type() == "torch.npu.HalfTensor"


def test_torch_accelerator_reaches_the_allocators():
    x = torch.ones(1000, device="npu").cpu().pin_memory()
    for name in ("empty_cache", "empty_host_cache", "synchronize", "reset_peak_memory_stats"):
        getattr(torch.accelerator, name, tuple)()  # Older releases lack some.
    allocated = getattr(torch.accelerator, "memory_allocated", torch.npu.memory_allocated)
    assert x.is_pinned() and allocated() == torch.npu.memory_allocated()


def test_options_are_remembered(monkeypatch):
    torch.npu.set_compile_mode(jit_compile=True)
    assert not torch.npu.is_jit_compile_false()
    torch.npu.set_option({"jitCompile": "disable"})
    assert torch.npu.is_jit_compile_false()
    monkeypatch.setattr(torch.npu.matmul, "allow_hf32", True)
    assert torch_npu.npu.matmul.allow_hf32


@pytest.mark.parametrize(
    "code",
    [
        "torch_npu.npu_roi_align",
        "torch.npu.MemPool",
        "torch_npu.optim.NpuFusedLamb",
        "from torch_npu import npu_roi_align",
        "from torch_npu.npu import MemPool",
        "from torch_npu.optim import NpuFusedLamb",
        "import torch_npu.dynamo",
    ],
)
def test_a_missing_name_says_so(code):
    error = ImportError if "import" in code else AttributeError
    with pytest.raises(error, match="not implemented by the software NPU"):
        exec(code)


def test_probing_for_a_missing_name_is_quiet():
    assert not hasattr(torch_npu, "npu_nothing")
    assert importlib.util.find_spec("torch_npu.dynamo") is None


def test_testing_helpers():
    from torch_npu.testing.common_utils import SupportedDevices, create_common_tensor
    from torch_npu.testing.testcase import TestCase

    class Cases(TestCase):
        @SupportedDevices(["Ascend910B", "Ascend950"])
        def test_passes(self):
            on_cpu, on_npu = create_common_tensor(["float16", 2, (3, 4)], -1, 1)
            self.assertRtolEqual(on_cpu.numpy(), on_npu)
            self.assertEqual([on_cpu, 1], [on_npu, 1])

        @SupportedDevices(["Ascend910B"])
        def test_skips(self):
            self.fail()

        def test_relative_difference(self):
            self.assertRtolEqual(torch.ones(2), torch.ones(2).npu() * 1.01)

        def test_absolute_difference(self):
            self.assertEqual(torch.ones(2), torch.ones(2).npu() + 0.1, prec=0.01)

    result = unittest.defaultTestLoader.loadTestsFromTestCase(Cases).run(unittest.TestResult())
    assert (len(result.skipped), len(result.failures), result.errors) == (1, 2, [])


def work():
    x = torch.randn(64, 64, device="npu")
    return torch.ops.cann_ops_nn.swiglu_group(x @ x)


def timed_names(trace):
    return {e["name"] for e in json.loads(trace.read_text())["traceEvents"] if e.get("dur", 0) > 0}


def test_torch_profiler_times_operators(tmp_path):
    activities = torch.profiler.ProfilerActivity
    with torch.profiler.profile(
        activities=[activities.CPU, activities.PrivateUse1], profile_memory=True
    ) as profile:
        work()
    profile.export_chrome_trace(str(tmp_path / "trace.json"))
    assert {"aten::mm", "cann_ops_nn::swiglu_group"} <= timed_names(tmp_path / "trace.json")
    rows = {row.key: row for row in profile.key_averages()}
    if torch.__version__ >= "2.13":  # torch 2.6 reads device times only from an unnamed backend.
        assert rows["cann_ops_nn::swiglu_group"].device_time_total > 0
    assert rows["aten::mm"].device_memory_usage == 64 * 64 * 4


def test_torch_npu_profiler_writes_each_scheduled_cycle(tmp_path):
    profiler = torch_npu.profiler
    with profiler.profile(
        activities=[profiler.ProfilerActivity.CPU, profiler.ProfilerActivity.NPU],
        schedule=profiler.schedule(wait=0, warmup=1, active=1, repeat=2, skip_first=1),
        on_trace_ready=profiler.tensorboard_trace_handler(str(tmp_path)),
        record_shapes=True,
        experimental_config=profiler._ExperimentalConfig(
            profiler_level=profiler.ProfilerLevel.Level1,
            aic_metrics=profiler.AiCMetrics.PipeUtilization,
            export_type=[profiler.ExportType.Text],
        ),
    ) as profile:
        for _ in range(7):
            work()
            profile.step()
    traces = list(tmp_path.glob("*_ascend_pt/ASCEND_PROFILER_OUTPUT/trace_view.json"))
    assert len(traces) == 2
    assert "cann_ops_nn::swiglu_group" in timed_names(traces[0])
    rows = csv.DictReader(traces[0].with_name("operator_details.csv").read_text().splitlines())
    assert "[[64, 64], [64, 64]]" in {row["Input Shapes"] for row in rows}
