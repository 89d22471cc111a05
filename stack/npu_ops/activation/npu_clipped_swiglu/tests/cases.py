from tests.operators import _gated
from tests.operators._contract import Call, Operator, Workload
from tests.operators._folders import cases_of

same = cases_of("clipped_swiglu")


def samples():
    """The operator that it calls has the large ones."""
    for call in same.samples():
        x, group_index = call.args
        if x.numel() < 5000:
            yield Call(x, group_index=group_index, **call.kwargs)


def make(rows):
    return Call(_gated.wide_input(rows), interleaved=True)


OPERATORS = [
    Operator(
        "npu_clipped_swiglu",
        same.reference,
        samples,
        _gated.bad_halves,
        workloads=[Workload("npu_clipped_swiglu", make, same.formula)],
    )
]
