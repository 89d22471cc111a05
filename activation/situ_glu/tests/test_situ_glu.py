import math

import pytest
import torch

import cann_ops_nn
from tests.operators._contract import FLOATS, Call, assert_close
from tests.operators._folders import cases_of
from tests.operators._gated import special_pairs


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("beta, linear_beta", [(1.0, 0.0), (-3.0, 2.0), (0.0, 0.0)])
def test_special_values_follow_the_formula(dtype, beta, linear_beta):
    call = Call(special_pairs(dtype), beta=beta, linear_beta=linear_beta)
    want = call(cases_of("situ_glu").reference)
    # The sigmoid of -100 is subnormal, and may be 0 or not; times infinity that is NaN or not.
    defined = call.args[0][:, 0] != -100
    assert_close(call.npu()(cann_ops_nn.situ_glu).cpu()[defined], want[defined], scale=1e-20)


def test_an_infinite_gate_is_bounded():
    x = torch.tensor([[math.inf, 1.0], [-math.inf, 1.0]]).npu()
    assert cann_ops_nn.situ_glu(x, beta=-3.0).tolist() == [[3.0], [0.0]]
    grad = cann_ops_nn.situ_glu_grad(torch.ones(2, 1).npu(), x, beta=-3.0)
    assert grad.tolist() == [[0.0, 3.0], [0.0, 0.0]]
