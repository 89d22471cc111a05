import torch

from tests.operators._contract import (
    Call,
    Operator,
    Workload,
    assert_close,
)
from tests.operators._folders import cases_of

apart = cases_of("cross_entropy_sum_exp_and_index_logit")


def in_place(function):
    def call(logits, *rest):
        predicted, total, exp, offset, mask = function(logits, *rest)
        logits.copy_(exp)
        return predicted, total, offset, mask

    return call


def compare(call, got, want):
    apart.compare(call, got[:4], want[:4])
    assert_close(got[4], want[4], scale=1e-30)  # Subnormal results may be flushed.


def bad_inputs():
    yield from apart.bad_inputs()
    rest = torch.zeros(4).int(), torch.ones(4), 0, 32
    yield Call(torch.ones(200).as_strided([4, 32], [24, 1]), *rest), "must not overlap"
    yield Call(torch.ones(200).as_strided([2, 2, 32], [48, 32, 1]), *rest), "must not overlap"
    yield Call(torch.ones(32).expand(4, 32), *rest), "vocab_parallel_logits has strides"


NAME = "inplace_cross_entropy_sum_exp_and_index_logit"
WORKLOAD = Workload(NAME, apart.make, in_place(apart.formula))
OPERATORS = [
    Operator(
        NAME, in_place(apart.reference), apart.samples, bad_inputs, compare, workloads=[WORKLOAD]
    )
]
