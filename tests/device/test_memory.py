import gc
import random
import resource
from pathlib import Path

import pytest
import torch
from torch import nn

MIB = 2**20
DEVICE = "npu:5"  # No other test leaves tensors here.


@pytest.fixture(autouse=True)
def _clean_device():
    gc.collect()
    torch.npu.empty_cache()
    with torch.npu.device(DEVICE):
        torch.npu.reset_peak_memory_stats()
        torch.npu.reset_accumulated_memory_stats()
        yield
        torch.npu.set_per_process_memory_fraction(1.0)


def allocate(size):
    return torch.empty(size, dtype=torch.uint8, device="npu")


def test_statistics_follow_factories_and_results():
    x = allocate(4 * MIB)
    y = x + 1
    small = allocate(1)
    assert torch.npu.memory_allocated() == 8 * MIB + 512
    assert x.data_ptr() % (2 * MIB) == y.data_ptr() % (2 * MIB) == 0
    del x, y, small
    stats = torch.npu.memory_stats(DEVICE)
    assert stats["active_bytes.all.peak"] >= 8 * MIB + 512
    assert stats["allocated_bytes.all.current"] == stats["num_ooms"] == 0
    assert torch.npu.memory_reserved() == 8 * MIB
    free, total = torch.npu.mem_get_info()
    assert total - free == 8 * MIB and total == torch.npu.get_device_properties().total_memory
    assert f"{8 * MIB:,}" in torch.npu.memory_summary()
    torch.npu.empty_cache()
    torch.npu.reset_peak_memory_stats()
    assert torch.npu.max_memory_allocated() == torch.npu.max_memory_reserved() == 0


def test_results_of_cpu_kernels_reuse_cached_blocks():
    x = allocate(MIB)
    address = (x + 1).data_ptr()
    assert (x * 2).data_ptr() == address
    on_cpu = x.cpu() + 1
    assert on_cpu.data_ptr() != address and torch.npu.memory_allocated() == MIB


def test_live_blocks_never_overlap():
    rng, live = random.Random(0), {}
    for step in range(600):
        live[rng.randrange(20)] = (
            allocate(int(2 ** rng.uniform(0, 22))).fill_(step % 251),
            step % 251,
        )
        assert torch.npu.memory_allocated() == sum(
            -(-len(t) // 512) * 512 for t, _ in live.values()
        )
    assert all(tensor.min() == tensor.max() == value for tensor, value in live.values())


def test_the_cache_is_capped_when_sizes_keep_growing():
    for size in range(1, 200):
        allocate(size * MIB)
    assert torch.npu.max_memory_reserved() <= 2 * 199 * MIB


def test_training_goes_on_after_running_out():
    total = torch.npu.get_device_properties().total_memory
    torch.npu.set_per_process_memory_fraction(16 * MIB / total)
    model = nn.Linear(256, 1024).npu()
    optimizer = torch.optim.AdamW(model.parameters())
    before = torch.npu.memory_allocated()
    with pytest.raises(torch.OutOfMemoryError, match=r"NPU out of memory.* 32\.00 MiB on npu:5"):
        model(torch.ones(8192, 256, device="npu"))
    gc.collect()
    assert torch.npu.memory_allocated() == before
    losses = []
    for _ in range(3):
        losses.append(model(torch.ones(512, 256, device="npu")).square().mean())
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < losses[0]
    stats = torch.npu.memory_stats()
    assert stats["num_ooms"] == 1 and stats["reserved_bytes.all.peak"] <= 16 * MIB


def test_an_absurd_size_is_out_of_memory():
    with pytest.raises(torch.OutOfMemoryError):
        allocate(2**62)


def test_memory_stays_flat_over_a_thousand_steps():
    model = nn.Sequential(nn.Linear(16, 1024), nn.Dropout(), nn.Linear(1024, 1)).npu()
    optimizer = torch.optim.AdamW(model.parameters())

    def use_after(steps):
        for step in range(steps):
            model(torch.randn(8 + step % 5, 16, device="npu")).sum().backward()
            optimizer.step()
            optimizer.zero_grad()
        resident = int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()
        return torch.npu.memory_allocated(), torch.npu.memory_reserved(), resident

    early, late = use_after(50), use_after(1000)
    assert late[:2] == early[:2]
    assert late[2] - early[2] < 2 * MIB
