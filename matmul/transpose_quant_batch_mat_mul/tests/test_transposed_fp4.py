"""FP4 needs a stride of 1, so it cannot be among the samples, which get every layout."""

import pytest
import torch

from tests.operators._folders import cases_of
from tests.operators._formats import E2M1
from tests.operators._running import check_against_reference


@pytest.mark.parametrize("permuted", [False, True])
def test_mx_fp4(permuted):
    torch.manual_seed(0)
    cases = cases_of("transpose_quant_batch_mat_mul")
    (operator,) = cases.OPERATORS
    call = cases.mx_call(E2M1, permuted)
    check_against_reference(operator, call)
    assert call.meta()(operator.function).shape == (7, 3, 38)
