import pytest
import torch

import cann_ops_nn
from tests.operators._running import digest


def test_the_rows_are_those_of_mode_5():
    torch.manual_seed(0)
    x, weight = torch.randn(70, 4288).bfloat16().npu(), torch.randn(70).npu()
    options = {
        "dst_type": 292,
        "clamp_limit": 2.0,
        "alpha": 1.5,
        "bias": 0.5,
        "output_origin": True,
    }
    want = cann_ops_nn.swiglu_group_quant(x, weight, quant_mode=5, round_scale=True, **options)
    ends = torch.tensor([9, 70]).npu()
    y, scale, _, _, origin = cann_ops_nn.swiglu_group_quant_with_dual_axis(
        x, weight, ends, **options
    )
    assert digest(t.cpu() for t in (y, scale, origin)) == digest(t.cpu() for t in want)


@pytest.mark.parametrize("name", ["x", "weight"])
def test_a_tensor_that_wants_a_gradient_is_refused(name):
    tensors = {"x": torch.ones(4, 64).half().npu(), "weight": torch.ones(4).npu()}
    tensors[name].requires_grad_()
    with torch.no_grad(), pytest.raises(RuntimeError, match=f"{name} requires a gradient"):
        cann_ops_nn.swiglu_group_quant_with_dual_axis(*tensors.values(), torch.tensor([4]).npu())
