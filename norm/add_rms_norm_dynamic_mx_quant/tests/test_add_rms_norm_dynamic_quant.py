import enum

import numpy as np
import pytest
import torch

import cann_ops_nn

WRONG = [
    ("dst_type", torch.float8_e4m3fn),
    ("dst_type", np.int64(36)),
    ("scale_alg", False),
    ("epsilon", np.float64(1e-6)),
    ("round_mode", np.str_("rint")),
    ("output_rstd", 1),
]


def call(**options):
    x = torch.ones(2, 64).half().npu()
    return cann_ops_nn.ops.add_rms_norm_dynamic_quant(x, x, x[0], **options)


@pytest.mark.parametrize(("name", "value"), WRONG)
def test_scalars_must_be_plain(name, value):
    with pytest.raises(TypeError, match=f"{name} has type"):
        call(**{name: value})


def test_an_int_enum_and_a_whole_epsilon_are_plain():
    types = enum.IntEnum("Types", {"E4M3": 36})
    y, _, _, rstd = call(dst_type=types.E4M3, epsilon=12, output_rstd=True)
    assert y.dtype == torch.float8_e4m3fn and rstd.tolist() == [[0.25], [0.25]]
