import pytest
import torch

import cann_ops_nn
from tests.operators._contract import FLOATS, Call, assert_close
from tests.operators._folders import cases_of
from tests.operators._gated import special_pairs
from tests.operators._running import check_against_reference

(OPERATOR,) = cases_of("clipped_swiglu").OPERATORS


def test_mode_1_matches_the_reference():
    for call in OPERATOR.seeded_samples():
        check_against_reference(OPERATOR, Call(*call.args, **call.kwargs, clamp_mode=1))


def test_mode_1_has_no_gradient():
    y = cann_ops_nn.clipped_swiglu(torch.ones(2, 4).npu().requires_grad_(), clamp_mode=1)
    with pytest.raises(RuntimeError, match="clamp_mode is 1"):
        y.sum().backward()


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("clamp_mode", [0, 1])
def test_special_values_follow_the_formula(dtype, clamp_mode):
    call = Call(special_pairs(dtype), limit=2.0, clamp_mode=clamp_mode)
    assert_close(call.npu()(OPERATOR.function).cpu(), call(OPERATOR.reference), scale=1e-20)


def test_a_value_on_the_limit_has_a_gradient():
    x = torch.tensor([[2.0, -2.0], [2.5, -2.5]]).npu().requires_grad_()
    cann_ops_nn.clipped_swiglu(x, limit=2.0).sum().backward()
    assert (x.grad != 0).tolist() == [[True, True], [False, False]]
