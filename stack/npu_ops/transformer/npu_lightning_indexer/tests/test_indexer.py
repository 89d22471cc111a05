import pytest
import torch

from tests.operators._contract import Call
from tests.operators._folders import cases_of
from tests.operators._running import check_against_reference

CASES = cases_of("npu_lightning_indexer")
(OPERATOR,) = CASES.OPERATORS


def test_only_an_older_chip_takes_float32_weights_and_any_heads(monkeypatch):
    torch.manual_seed(0)
    call = CASES.sample("TND", [3, 1], [20, 9], 8, 6)
    query, key, weights = call.args
    with pytest.raises(RuntimeError, match="weights"):
        Call(query, key, weights.float(), **call.kwargs).npu()(OPERATOR.function)
    monkeypatch.setenv("SOFT_NPU_SOC", "Ascend910B1")
    for heads in 1, 5:
        fewer = Call(query[:, :heads], key, weights[:, :heads].float(), **call.kwargs)
        check_against_reference(OPERATOR, fewer)


def test_a_score_that_is_nan_comes_first():
    torch.manual_seed(0)
    call = CASES.sample("BSND", [1], [30], 8, 3)
    call.args[1][0, [21, 7]] = torch.nan
    indices, _ = call.npu()(OPERATOR.function)
    assert indices.flatten().tolist()[:2] == [7, 21]
