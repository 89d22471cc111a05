import pytest
import torch
import torch_npu

import cann_ops_nn
from tests.operators._contract import Call
from tests.operators._folders import cases_of
from tests.operators._running import check_against_reference, digest, results_of

cases = cases_of("quant_matmul_activation_quant")
(operator,) = cases.OPERATORS


@pytest.mark.parametrize(("first", "second"), [(227, 27), (254, 0), (0, 250), (255, 127)])
def test_scales_that_cancel_do_not_overflow_and_255_is_nan(first, second):
    torch.manual_seed(0)
    call = cases.make(70, 96, 70)
    call.kwargs["x1_scale"][3:, 0, 1] = first
    call.args[2][0, :, 1] = second
    call.kwargs["x1_scale"][:, 1, 1] = 255  # The spare slot.
    check_against_reference(operator, call)


def test_a_weight_in_the_nz_format_gives_the_same():
    call = cases.make(5, 64, 40).npu()
    x1, x2, x2_scale = call.args
    tiled = torch_npu.npu_format_cast(x2, 29)
    got = Call(x1, tiled, x2_scale, **call.kwargs)(cann_ops_nn.quant_matmul_activation_quant)
    assert digest(t.cpu() for t in got) == digest(results_of(operator, call))
