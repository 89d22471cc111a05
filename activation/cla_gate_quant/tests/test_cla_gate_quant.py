import pytest
import torch

import cann_ops_nn
from tests.operators._folders import cases_of
from tests.operators._running import digest


def on_device(tokens):
    torch.manual_seed(0)
    return [t.npu() for t in cases_of("cla_gate_quant").inputs(tokens, 35, 128, torch.bfloat16)]


def test_the_second_axis_leaves_the_rows_as_they_are():
    one, both = (
        cann_ops_nn.cla_gate_quant(*on_device(70), dual_axis_flag=dual) for dual in (False, True)
    )
    assert digest(t.cpu() for t in one[:2]) == digest(t.cpu() for t in both[:2])


def test_no_tokens():
    results = cann_ops_nn.cla_gate_quant(*on_device(0), dual_axis_flag=True)
    assert [t.shape for t in results] == [(0, 4480), (0, 70, 2), (0, 4480), (0, 4480, 2)]


@pytest.mark.parametrize("dst_type", [36, 291, 292, torch.int8])
def test_another_type_is_a_value_error(dst_type):
    with pytest.raises(ValueError, match="dst_type is"):
        cann_ops_nn.cla_gate_quant(*on_device(1), dst_type=dst_type)
