"""Ordinary operators on npu: the CPU's results, with a device's rules about memory."""

import copy
import io
import random

import pytest
import torch
import torch.nn.functional as F
from torch import nn

from tests.device.scripts.switch import unchecked


def same(on_npu, on_cpu):
    assert on_npu.device.type == "npu"
    torch.testing.assert_close(on_npu.cpu(), on_cpu, rtol=0, atol=0, equal_nan=True)


def operators_called(function):
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        function()
    return {event.name for event in profile.events()}


def test_tensors_are_plain_and_on_the_device():
    x = torch.ones(3).npu()
    assert type(x) is torch.Tensor and x.device == torch.device("npu:0")
    assert x.is_npu and not x.is_cpu and not x.cpu().is_npu
    assert x.data_ptr() % 64 == 0 and (x + x).data_ptr() % 64 == 0


STEPS = [
    lambda x: x.t(),
    lambda x: x[1:],
    lambda x: x[:, ::2],
    lambda x: x.add_(1),
    lambda x: x.mul(2),
    lambda x: x.flip(0),
    lambda x: x.contiguous(),
    lambda x: x.clamp_(min=0),
    lambda x: x.sort(0).values,
    lambda x: x.unfold(0, 1, 1)[..., 0],
    lambda x: torch.cat([x, x], 1),
    lambda x: torch.neg(x, out=x),
    lambda x: torch.add(x, 3, out=x.new_empty(0)),
    lambda x: x.masked_fill_(x > 1, -2),
]


@pytest.mark.parametrize("seed", range(20))
def test_random_programs_alias_and_mutate_as_on_the_cpu(seed):
    choose = random.Random(seed).choice
    on_cpu = [torch.randn(9, 8)]
    on_npu = [on_cpu[0].npu()]
    for _ in range(25):
        step, index = choose(STEPS), choose(range(len(on_cpu)))
        on_cpu.append(step(on_cpu[index]))
        on_npu.append(step(on_npu[index]))
    for got, expected in zip(on_npu, on_cpu):
        same(got, expected)
        assert (got.stride(), got._version) == (expected.stride(), expected._version)


def test_growing_an_output_keeps_its_views_attached():
    out = torch.zeros(2, device="npu:1")
    view = out[:2]
    torch.arange(1000.0, out=out.resize_(0))
    assert out.device == out.untyped_storage().device == torch.device("npu:1")
    same(out, torch.arange(1000.0))
    same(view, torch.arange(2.0))
    same(out.resize_(5000)[:1000], torch.arange(1000.0))


def test_storages_can_be_freed_and_refilled():
    x = torch.ones(100, device="npu")
    x.untyped_storage().resize_(0)
    x.untyped_storage().resize_(400)
    same(x.fill_(2), torch.full((100,), 2.0))
    assert x.set_().shape == (0,) and x.untyped_storage().device.type == "npu"


def test_overlap_is_still_detected():
    x = torch.arange(6.0).npu()
    for write in (x[1:].add_, x[1:].copy_):
        with pytest.raises(RuntimeError, match="single memory location"):
            write(x[:-1])


def test_long_lists_with_repeats():
    parts = list(torch.randn(300, 2))
    same(torch.stack([part.npu() for part in parts] * 2), torch.stack(parts * 2))


def test_conjugate_and_negative_views():
    z = torch.randn(4, 4, dtype=torch.cfloat)
    for compute in (torch.fft.hfft, lambda t: t.mH @ t, lambda t: t.conj().imag.clone()):
        with unchecked():  # A card has no complex product.
            same(compute(z.npu()), compute(z))
    same(z.conj().npu(), z.conj())
    assert torch.equal(z.npu().conj().cpu(), z.conj())


BYTE_DTYPES = [getattr(torch, name) for name in dir(torch) if name.startswith(("float8", "float4"))]


@pytest.mark.parametrize("dtype", BYTE_DTYPES, ids=str)
def test_byte_like_dtypes_allocate_view_and_copy(dtype):
    raw = torch.arange(256, dtype=torch.uint8).view(16, 16)
    x = torch.empty(16, 16, dtype=dtype, device="npu").copy_(raw.view(dtype))
    same(x.t().contiguous().view(torch.uint8), raw.t())
    assert torch.equal(x.clone().cpu().view(torch.uint8), raw)


def test_moving_a_module_keeps_weights_tied():
    model = nn.Sequential(nn.Embedding(5, 4), nn.Linear(4, 5))
    model[1].weight = model[0].weight
    for device in ("npu", "npu:1", "cpu"):
        model.to(device)
        assert model[1].weight is model[0].weight
        assert model[1].weight.device.type == device[:3]


@pytest.mark.parametrize(
    "make",
    [
        lambda: nn.Conv1d(4, 4, 3),
        lambda: nn.ConvTranspose2d(2, 3, 2),
        lambda: nn.BatchNorm1d(4),
        lambda: nn.GroupNorm(2, 4),
        lambda: nn.LSTM(6, 5, 2, bidirectional=True),
        lambda: nn.GRU(6, 5, bias=False),
        lambda: nn.GRU(6, 5),
        lambda: nn.TransformerEncoderLayer(6, 2, 8, dropout=0),
    ],
)
def test_layers_match_forward_and_backward(make):
    layer, x = make(), torch.randn(2, 4, 6)
    results = []
    for model, device in ((copy.deepcopy(layer).npu(), "npu"), (layer, "cpu")):
        y = model(x.to(device))
        y = y[0] if isinstance(y, tuple) else y
        y.sin().sum().backward()
        results.append([y, *(p.grad for p in model.parameters()), *model.buffers()])
    torch.testing.assert_close(*results, check_device=False)


def test_transformer_encoder_infers_with_padding():
    layer = nn.TransformerEncoderLayer(8, 2, 8, batch_first=True)
    model, x = nn.TransformerEncoder(layer, 2).eval(), torch.randn(2, 3, 8)
    padding = torch.tensor([[False, False, True], [False, False, False]])
    expected = model(x, src_key_padding_mask=padding)
    with torch.no_grad():
        got = model.npu()(x.npu(), src_key_padding_mask=padding.npu())
    torch.testing.assert_close(got.cpu()[~padding], expected[~padding])


def test_the_cpus_fast_kernels_are_chosen_over_composites():
    x = torch.randn(2, 2, 8, 8, device="npu", requires_grad=True)
    attention = operators_called(lambda: F.scaled_dot_product_attention(x, x, x, is_causal=True))
    assert "aten::_scaled_dot_product_flash_attention_for_cpu" in attention
    assert "aten::native_batch_norm" not in operators_called(lambda: F.layer_norm(x, (8,)))
    assert "aten::sigmoid" not in operators_called(lambda: F.silu(x).sum().backward())


def test_users_can_register_their_own_kernels():
    with torch.library._scoped_library("aten", "IMPL") as library:
        library.impl("sinc", lambda x: x + 1, "PrivateUse1")
        same(torch.zeros(2).npu().sinc() * 2, torch.full((2,), 2.0))
    if hasattr(torch.ops.aten, "_grouped_mm"):
        assert not torch._C._dispatch_has_kernel_for_dispatch_key(
            "aten::_grouped_mm", "PrivateUse1"
        )


def test_a_cpu_kernel_that_keeps_its_result_is_copied_from():
    kept = torch.arange(3.0)
    with torch.library._scoped_library("device_tests", "FRAGMENT") as library:
        library.define("kept(Tensor x) -> Tensor")
        library.impl("kept", lambda x: kept, "CPU")
        same(torch.ops.device_tests.kept(torch.ones(1).npu()).add_(1), torch.arange(3.0) + 1)
    assert kept.tolist() == [0, 1, 2]


def test_save_and_load(tmp_path):
    base = torch.randn(4, 4).to("npu:1")
    file = io.BytesIO()
    torch.save({"base": base, "row": base[1]}, file)
    for location, device in ((None, "npu:1"), ("cpu", "cpu"), ("npu", "npu:0")):
        loaded = torch.load(io.BytesIO(file.getvalue()), map_location=location)
        assert loaded["base"].device == torch.device(device)
        loaded["row"].zero_()
        assert loaded["base"][1].count_nonzero() == 0
        assert torch.equal(loaded["base"][2:].cpu(), base[2:].cpu())
    safetensors = pytest.importorskip("safetensors.torch")
    safetensors.save_file({"base": base}, tmp_path / "file")
    same(safetensors.load_file(tmp_path / "file", device="npu:0")["base"], base.cpu())


def test_pinned_memory():
    x = torch.arange(8.0)
    pinned = x.pin_memory()
    assert pinned.is_pinned() and pinned[3:].is_pinned() and not x.is_pinned()
    same(pinned.to("npu", non_blocking=True), x)
    downloaded = x.npu().to("cpu", non_blocking=True)
    torch.npu.synchronize()
    assert downloaded.is_pinned() and torch.equal(downloaded, x)
    named = {"pin_memory_device": "npu"} if torch.__version__ < "2.7" else {}
    (batch,) = torch.utils.data.DataLoader(x, batch_size=8, pin_memory=True, **named)
    assert batch.is_pinned()


def test_inference_mode():
    with torch.inference_mode():
        y = torch.ones(2, 2).npu().half().t().add_(1)
    assert y.is_inference()
    same(y, torch.full((2, 2), 2.0).half())


def test_sparse_tensors_are_refused():
    with pytest.raises(NotImplementedError, match=r"[sS]parse"):
        torch.eye(2).npu().to_sparse()


def test_kaiser_window():
    for arguments in (9,), (9, False), (9, True, 3.0):
        window = torch.kaiser_window(*arguments, device="npu:1")
        torch.testing.assert_close(window, torch.kaiser_window(*arguments).to("npu:1"))
