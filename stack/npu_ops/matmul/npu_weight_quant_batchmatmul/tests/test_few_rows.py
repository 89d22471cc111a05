"""Every micro-kernel that reads weights in place, with ragged edges, and int4 beyond those."""

import itertools
import random

import pytest
import torch

from tests.operators._contract import HALVES, Call
from tests.operators._folders import cases_of
from tests.operators._running import check_against_reference, deterministic, results_of

cases = cases_of("npu_weight_quant_batchmatmul")
(OPERATOR,) = cases.OPERATORS


@pytest.mark.parametrize("along", [-1, -2])
@pytest.mark.parametrize("bits", [4, 8])
@pytest.mark.parametrize("dtype", HALVES)
def test_matches_the_reference(dtype, bits, along):
    random.seed(0)
    torch.manual_seed(0)
    for rows, group, offset in itertools.product([1, 3, 13, 40], [0, 32, 96], [False, True]):
        depth, columns = 8 * random.randint(13, 50), 8 * random.randint(1, 110)
        options = {"dtype": dtype, "bits": bits, "group": group, "along": along, "offset": offset}
        check_against_reference(OPERATOR, cases.product(rows, depth, columns, **options))


@pytest.mark.parametrize("along", [-1, -2])
def test_an_infinite_input_stays_infinite(along):
    call = cases.product(2, 64, 16, along=along, offset=True)
    call.args[0][0, 5] = torch.inf
    check_against_reference(OPERATOR, call)


def test_a_row_has_the_same_bits_alone_and_in_a_batch():
    batch = cases.product(70, 1024, 512, dtype=torch.half, bits=4, group=128, offset=True)
    alone = Call(batch.args[0][:3], *batch.args[1:], **batch.kwargs)
    with deterministic():
        (whole,), (part,) = (results_of(OPERATOR, call.npu()) for call in (batch, alone))
    assert torch.equal(whole[:3], part)


def test_older_chips_take_less(monkeypatch):
    wide = cases.product(1, 1, 65536)
    narrow_bias = Call(*cases.product(1, 4, 4).args, bias=torch.ones(4).bfloat16())
    for call in wide, narrow_bias:
        check_against_reference(OPERATOR, call)
    monkeypatch.setenv("SOFT_NPU_SOC", "Ascend910B3")
    for call, message in (wide, "above 65535"), (narrow_bias, "bias has dtype bfloat16"):
        with pytest.raises(RuntimeError, match=message):
            call.npu()(OPERATOR.function)
