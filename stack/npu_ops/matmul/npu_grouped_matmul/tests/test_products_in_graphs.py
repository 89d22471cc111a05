"""A server captures these, so none may touch device memory from the host."""

import pytest
import torch

from tests.operators._contract import tensors_of
from tests.operators._folders import cases_of
from tests.operators._running import digest, results_of

SERVING = [
    "npu_grouped_matmul",
    "npu_grouped_matmul_swiglu_quant_v2",
    "npu_quant_matmul",
    "npu_transpose_batchmatmul",
    "npu_weight_quant_batchmatmul",
]


@pytest.mark.parametrize("name", SERVING)
def test_a_replay_gives_the_results_of_a_call(name):
    (operator,) = cases_of(name).OPERATORS
    for sample in operator.seeded_samples():
        want = digest(results_of(operator, sample.npu()))
        call = sample.npu()
        graph = torch.npu.NPUGraph()
        with torch.npu.graph(graph):
            # Its memory is free again for the operator, and each replay overwrites it.
            torch.full([64], -1, device="npu")
            results = tensors_of(call(operator.function))
        graph.replay()
        assert digest([result.cpu() for result in results]) == want
