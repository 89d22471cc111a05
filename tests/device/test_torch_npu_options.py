"""NpuFusedAdamW and torch.npu's switches take and refuse what torch_npu's do."""

import math

import pytest
import torch
import torch_npu


def optimiser(*gradients, **options):
    params = [torch.nn.Parameter(torch.ones_like(gradient).npu()) for gradient in gradients]
    for param, gradient in zip(params, gradients):
        param.grad = gradient.npu()
    return params, torch_npu.optim.NpuFusedAdamW([{"params": [p]} for p in params], **options)


def test_zero_grad_keeps_the_gradients():
    (param,), adamw = optimiser(torch.ones(4))
    adamw.zero_grad()
    assert param.grad.tolist() == [0] * 4
    with pytest.raises(ValueError, match="set_to_none"):
        adamw.zero_grad(set_to_none=True)


def test_bfloat16_is_refused_before_any_parameter_moves():
    params, adamw = optimiser(torch.ones(4), torch.ones(4).bfloat16())
    with pytest.raises(TypeError, match="bfloat16"):
        adamw.step()
    assert params[0].tolist() == [1] * 4


def test_torchs_other_keywords_are_refused():
    with pytest.raises(TypeError, match="maximize"):
        optimiser(torch.ones(4), maximize=True)


@pytest.mark.parametrize("norm_type", [1, 2, math.inf])
@pytest.mark.parametrize("max_norm", [0.5, 1e9])
def test_clipping(max_norm, norm_type):
    gradients = torch.randn(5), torch.full((9,), 3e4).half()  # The norm is too large for float16.
    params, adamw = optimiser(*gradients)
    norm = torch.cat(gradients).double().norm(norm_type).item()
    assert adamw.clip_grad_norm_fused_(max_norm, norm_type).item() == pytest.approx(norm)
    for param, gradient in zip(params, gradients):
        expected = gradient.double() * min(1, max_norm / norm)
        torch.testing.assert_close(param.grad.cpu().double(), expected, rtol=4e-3, atol=0)


@pytest.mark.parametrize(
    ("key", "good", "bad"),
    [
        ("ACL_PRECISION_MODE", "must_keep_origin_dtype", "force_fp16"),
        ("ACL_OP_SELECT_IMPL_MODE", "high_precision", "fast"),
        ("ACL_OP_COMPILER_CACHE_MODE", "force", True),
        ("ACL_AICORE_NUM", 32, 33),
        ("ACL_OP_DEBUG_LEVEL", "0", 5),
    ],
)
def test_set_option(key, good, bad):
    torch.npu.set_option({key: good, "UNLISTED": bad})
    with pytest.raises(ValueError, match=f"{key} is '{bad}'"):
        torch.npu.set_option({key: bad})


@pytest.mark.parametrize("switches", ["matmul", "conv"])
def test_allow_hf32_is_a_bool(switches):
    with pytest.raises(TypeError, match="must be a bool"):
        getattr(torch.npu, switches).allow_hf32 = 1
