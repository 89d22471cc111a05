"""The benchmarks' largest calls. From 16 MiB, some kernels store results round the caches."""

import pytest
import torch

from tests.operators._folders import all_operators
from tests.operators._running import check_against_reference

# One workload for each kernel that streams its stores.
QUICK = {
    "add_rms_norm_dynamic_quant",
    "cla_gate_backward",
    "npu_add_rms_norm",
    "npu_moe_token_permute",
    "npu_moe_token_unpermute",
    "npu_rms_norm",
    "npu_rotary_mul",
    "npu_swiglu",
    "rms_norm_dynamic_quant",
    "union_sparse_gen",
}
CASES = [
    pytest.param(op, work, id=work.name, marks=() if work.name in QUICK else pytest.mark.full)
    for op in all_operators()
    for work in op.workloads
    if not work.backward
]


@pytest.mark.parametrize(("op", "workload"), CASES)
@pytest.mark.thorough
def test_matches_the_reference(op, workload):
    torch.manual_seed(0)
    check_against_reference(op, workload.make(max(workload.rows)))
