import copy
import functools
import inspect
import threading

import pytest
import torch
import torch.nn.functional as F
import torch_npu
from torch import nn


def trained(model, device, make_optimizer, steps=3):
    model = copy.deepcopy(model).to(device)
    optimizer = make_optimizer(model.parameters())
    data = torch.Generator().manual_seed(1)
    for _ in range(steps):
        optimizer.zero_grad()
        x = torch.randn(4, model[0].in_features, generator=data).to(device, model[0].weight.dtype)
        model(x).square().mean().backward()
        optimizer.step()
    return [parameter.detach().cpu() for parameter in model.parameters()]


def small_model():
    """With no LayerNorm, whose 16-bit gradients are more exact than the CPU's."""
    return nn.Sequential(nn.Linear(701, 403), nn.SiLU(), nn.Linear(403, 3))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("AdamW", {"amsgrad": True}),
        ("AdamW", {"maximize": True}),
        ("AdamW", {"lr": torch.tensor(0.01)}),
        ("SGD", {"momentum": 0.9}),
        ("RMSprop", {}),
    ],
    ids=str,
)
def test_other_optimizers_give_the_cpus_bits(name, options, dtype):
    model = small_model().to(dtype)
    optimizer = functools.partial(getattr(torch.optim, name), **options)
    got, expected = (trained(model, device, optimizer) for device in ("npu", "cpu"))
    torch.testing.assert_close(got, expected, rtol=0, atol=0)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16], ids=str)
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("AdamW", {"eps": 1e-4}),
        ("AdamW", {"lr": 0.1, "betas": (0.3, 0.8), "eps": 1e-3, "weight_decay": 0.5}),
        ("Adam", {"eps": 1e-4}),
        ("Adam", {"lr": 0.1, "eps": 1e-4, "weight_decay": 0.125}),
    ],
    ids=str,
)
def test_adam_is_as_exact_as_the_cpus_on_any_number_of_threads(name, options, dtype):
    data = torch.Generator().manual_seed(2)
    sizes = 1, 37, 70001  # The last spans two of the kernel's blocks.
    start, *gradients = (
        [torch.randn(n, generator=data).to(dtype) for n in sizes] for _ in range(4)
    )

    def stepped(device, dtype, threads=1):
        parameters = [nn.Parameter(each.to(device, dtype, copy=True)) for each in start]
        optimizer = getattr(torch.optim, name)(parameters, **options)
        before = torch.get_num_threads()
        torch.set_num_threads(threads)
        for step in gradients:
            for parameter, gradient in zip(parameters, step):
                parameter.grad = gradient.to(device, dtype)
            optimizer.step()
        torch.set_num_threads(before)
        moments = [optimizer.state[parameters[-1]][key] for key in ("exp_avg", "exp_avg_sq")]
        return [each.detach().cpu().double() for each in (torch.cat(parameters), *moments)]

    ours = stepped("npu", dtype)
    torch.testing.assert_close(stepped("npu", dtype, threads=3), ours, rtol=0, atol=0)
    for got, cpus, exact in zip(ours, stepped("cpu", dtype), stepped("cpu", torch.float64)):
        assert (got - exact).abs().mean() <= 1.05 * (cpus - exact).abs().mean()
        assert (got - exact).abs().max() <= 2 * (cpus - exact).abs().max()


def test_float16_adam_fails_where_its_eps_rounds_to_zero():
    for device in ("npu", "cpu"):
        weight = nn.Parameter(torch.ones(3, dtype=torch.float16, device=device))
        weight.grad = torch.zeros_like(weight)
        torch.optim.Adam([weight]).step()
        assert weight.isnan().all()


def test_adam_handles_odd_parameters_and_counts_as_a_write():
    results = []
    for device in ("npu", "cpu"):
        base = torch.linspace(-1, 1, 12).to(device)
        shapes = [base.clone().view(3, 4).t(), base[:0], base[5].clone(), base.half()]
        groups = [{"params": [nn.Parameter(tensor)]} for tensor in shapes]
        optimizer = torch.optim.AdamW(groups, eps=1e-3)
        losses = [group["params"][0].square().sum() for group in groups]
        sum(losses).backward(retain_graph=True)
        optimizer.step()
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            losses[-1].backward()
        results.append([groups[i]["params"] for i in range(4)])
    torch.testing.assert_close(*results, check_device=False)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_torchscript_still_compiles_adam():
    from torch.optim.adam import _single_tensor_adam

    try:
        torch.jit.script(inspect.unwrap(_single_tensor_adam))
    except RuntimeError:
        pytest.skip("this torch cannot script its own Adam")
    assert "addcdiv_" in torch.jit.script(_single_tensor_adam).code


@pytest.mark.parametrize("option", ["foreach", "fused"])
def test_other_optimizer_paths_match_the_cpus(option):
    def optimizer(parameters):
        return torch.optim.AdamW(parameters, **{option: True})

    model = small_model()
    torch.testing.assert_close(trained(model, "npu", optimizer), trained(model, "cpu", optimizer))


def test_npu_fused_adamw_is_adamw():
    model = small_model()
    got = trained(model, "npu", lambda p: torch_npu.optim.NpuFusedAdamW(p, 1e-4, weight_decay=9))
    expected = trained(model, "cpu", lambda p: torch.optim.AdamW(p, 1e-4, weight_decay=9))
    torch.testing.assert_close(got, expected)


def test_backward_works_on_other_threads_and_devices():
    x = torch.ones(3, device="npu:2", requires_grad=True)
    thread = threading.Thread(target=lambda: (x.to("npu:1") * 2).cpu().sum().backward())
    thread.start()
    thread.join()
    assert x.grad.device == x.device and x.grad.tolist() == [2, 2, 2]


@pytest.mark.parametrize("dtype", [None, torch.bfloat16])
def test_autocast_follows_torch_npus_lists(dtype):
    low = dtype or torch.float16
    x = torch.randn(4, 4, device="npu", requires_grad=True)
    with torch.autocast("npu", dtype=dtype):
        y = F.linear(x, x)
        assert y.dtype == y.relu().dtype == torch.addcmul(y, y, y).dtype == low
        for result in (y.softmax(0), y.sum(), y.exp(), F.layer_norm(y, (4,)), y.addcmul(x, y)):
            assert result.dtype == torch.float32
        assert y.sum(dtype=low).dtype == low
        assert (x.cpu() @ x.cpu()).dtype == torch.float32
        with pytest.raises(RuntimeError, match="unsafe to autocast"):
            F.binary_cross_entropy(y.sigmoid(), y.sigmoid())
    assert torch.equal(y.cpu(), F.linear(x.cpu().to(low), x.cpu().to(low)))
    assert torch.autograd.grad(y.sum(), x)[0].dtype == torch.float32


def test_autocast_leaves_alone_what_only_cuda_casts():
    half = torch.randn(1, 2, 4, 4).to("npu", torch.float16)
    wide = half.float().flatten()
    with torch.autocast("npu"):
        results = [F.rms_norm(half, [4]), F.interpolate(half[0], 8, mode="linear")]
        results.append(F.interpolate(half[None], 8, mode="trilinear"))
        for x in half[0], half, half[None]:
            results += [F.interpolate(x, 8, mode=mode) for mode in ("nearest", "nearest-exact")]
        for mode in "bilinear", "bicubic":
            results += [F.interpolate(half, 3, mode=mode, antialias=aa) for aa in (False, True)]
        assert {result.dtype for result in results} == {torch.float16}
        assert torch.linalg.vecdot(wide, wide).dtype == torch.float32
        with pytest.raises(RuntimeError, match="same dtype"):
            torch.vdot(wide, half.flatten())


def test_autocast_lists_only_operators_that_exist():
    listed = torch._C._dispatch_get_registrations_for_dispatch_key("AutocastPrivateUse1")
    listed = [name.removeprefix("aten::") for name in listed if name.startswith("aten::")]
    assert len(listed) == 104
    for name, _, overload in (name.partition(".") for name in listed):
        assert (overload or "default") in getattr(torch.ops.aten, name).overloads()


def test_the_cpus_autocast_does_not_reach_the_device():
    x = torch.randn(1, 2, 4, 4, device="npu")
    with torch.autocast("cpu"):
        assert (x @ x).dtype == F.conv2d(x, x).dtype == torch.float32


@pytest.mark.parametrize(("dynamic", "scale_after"), [(True, 4), (False, 8)])
def test_grad_scaler_skips_a_step_that_overflows(dynamic, scale_after):
    weight = nn.Parameter(torch.ones(1, 1, device="npu"))
    optimizer = torch.optim.SGD([weight], lr=0.25)
    scaler = torch.npu.amp.GradScaler(init_scale=8, dynamic=dynamic)
    for size in (6e4, 1.0):
        optimizer.zero_grad()
        with torch.npu.amp.autocast():
            loss = (weight @ torch.full_like(weight, size)).sum()
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
    assert (weight.item(), scaler.get_scale()) == (0.75, scale_after)
