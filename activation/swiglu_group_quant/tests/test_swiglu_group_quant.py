import math

import pytest
import torch

import cann_ops_nn
from tests.operators._contract import Call, as_bytes, assert_close
from tests.operators._folders import cases_of
from tests.operators._formats import E2M1, E4M3, FP8
from tests.operators._running import check_against_reference

cases = cases_of("swiglu_group_quant")
(OPERATOR,) = cases.OPERATORS
MODES = [
    *(
        {"quant_mode": 0, "dst_type": to.code, "round_scale": r}
        for to in FP8
        for r in (False, True)
    ),
    *({"quant_mode": m, "dst_type": to.code, "round_scale": True} for to in FP8 for m in (1, 5)),
    {"quant_mode": 1, "dst_type": E2M1.code, "round_scale": True},
    {"quant_mode": 3},
]


def exactly(values):
    """An x that activates to 32 times these values: the sigmoid of 32 rounds to 1."""
    return torch.cat([torch.full_like(values, 32), values], -1).bfloat16()


@pytest.mark.parametrize("options", MODES, ids=str)
def test_exact_activations_give_exact_codes(options):
    torch.manual_seed(0)
    values = torch.randn(8, 256)
    values[0], values[1], values[2] = 0.0, -0.0, values[2] * 1e-9
    values[3, 5], values[4, 40], values[5, 200], values[6, ::2] = (
        math.nan,
        math.inf,
        -math.inf,
        -0.0,
    )
    groups = None if options["quant_mode"] == 5 else torch.ones(8).long()
    call = Call(exactly(values), None, groups, **options)
    got, want = call.npu()(cann_ops_nn.swiglu_group_quant), call(cases.reference)
    assert torch.equal(as_bytes(got[0].cpu()), as_bytes(want[0]))
    assert_close(got[1].cpu(), want[1], steps=0)


@pytest.mark.parametrize(("dst_type", "byte"), [(292, 105), (291, 98)])
def test_a_block_of_zeros_has_the_least_scale(dst_type, byte):
    x = torch.zeros(1, 256).half().npu()
    _, scale, _ = cann_ops_nn.swiglu_group_quant(
        x, dst_type=dst_type, quant_mode=1, round_scale=True
    )
    assert as_bytes(scale.cpu()).tolist() == [byte] * 4


@pytest.mark.parametrize("late", [1e3, math.nan, -math.inf])
def test_the_peak_of_a_group_may_come_last(late):
    x = torch.randn(40, 6000)
    x[0, 0] = x[0, 3000] = 20
    x[-1, 2999], x[-1, -1] = late, 1
    check_against_reference(OPERATOR, Call(x, quant_mode=3))


@pytest.mark.parametrize("mode", [0, 1, 3])
@pytest.mark.parametrize("weighted", [False, True])
def test_gradients_are_those_of_the_weighted_value(mode, weighted):
    torch.manual_seed(0)
    x, weight, grad = torch.randn(6, 256).half(), torch.randn(6), torch.randn(6, 128).half()
    counts = torch.tensor([1, 3])
    leaves = [t.float().clone().requires_grad_() for t in ([x, weight] if weighted else [x])]
    cases.swiglu.reference(*leaves, group_index=counts, clamp_limit=1.5).backward(grad.float())

    ours = [t.npu().requires_grad_() for t in ([x, weight] if weighted else [x])]
    options = {"quant_mode": mode, "round_scale": True, "clamp_limit": 1.5, "output_origin": True}
    y, y_scale, origin = cann_ops_nn.swiglu_group_quant(*ours, group_index=counts.npu(), **options)
    assert not y.requires_grad and not y_scale.requires_grad
    origin.backward(grad.npu())
    for got, want in zip(ours, leaves):
        torch.testing.assert_close(got.grad.cpu().float(), want.grad, rtol=2e-3, atol=1e-2)


def test_gradients_survive_compilation():
    x, weight = torch.randn(3, 10).npu().requires_grad_(), torch.randn(3).npu().requires_grad_()
    options = {"quant_mode": 3, "clamp_limit": 0.0, "output_origin": True}
    # opcheck's own test of this sums every result into the first, which here is an integer.
    torch.library.opcheck(
        OPERATOR.function.default, (x, weight), options, test_utils="test_autograd_registration"
    )

    def loss(x, weight):
        return OPERATOR.function(x, weight, **options)[2].square().sum()

    compiled = torch.compile(loss, backend="aot_eager", fullgraph=True, dynamic=True)
    got, want = (torch.autograd.grad(f(x, weight), (x, weight)) for f in (compiled, loss))
    assert all(map(torch.equal, got, want))


def test_there_is_no_gradient_without_y_origin():
    x = torch.randn(2, 256).half().npu().requires_grad_()
    cann_ops_nn.swiglu_group_quant(x)[2].sum().backward()
    assert x.grad is None


def test_mode_5_refuses_to_track_gradients():
    x = torch.randn(2, 64).half().npu().requires_grad_()
    with pytest.raises(RuntimeError, match="quant_mode 5 has no backward"):
        cann_ops_nn.swiglu_group_quant(x, quant_mode=5, round_scale=True)
    with torch.no_grad():
        assert cann_ops_nn.swiglu_group_quant(x, quant_mode=5, round_scale=True)[0].shape == (2, 32)


def test_what_a_card_leaves_undefined_is_nan_when_strict(monkeypatch):
    monkeypatch.setenv("SOFT_NPU_STRICT", "1")
    call = Call(torch.ones(3, 256).half(), None, torch.tensor([2, 0]), output_origin=True).npu()
    call.kwargs.update(dst_type=E4M3.code)
    for result in call(cann_ops_nn.swiglu_group_quant):
        assert result.cpu().float().isnan().all(-1).tolist() == [False, False, True]
    call.kwargs.update(quant_mode=3)
    y, y_scale, origin = call(cann_ops_nn.swiglu_group_quant)
    assert y_scale.isnan().tolist() == [False, True] and not y[2].any() and origin.isfinite().all()
