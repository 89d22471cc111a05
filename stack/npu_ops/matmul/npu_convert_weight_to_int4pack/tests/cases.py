import torch

from tests.operators._contract import Call, Operator, Workload, as_bytes
from tests.operators._formats import E2M1


def reference(weight, inner_k_tiles=0):
    codes = E2M1.encode(weight).int() if weight.is_floating_point() else weight & 15
    shifted = codes.unflatten(-1, (-1, 8)) << torch.arange(0, 32, 4, dtype=torch.int32)
    return shifted.sum(-1, dtype=torch.int32).view(weight.dtype)


def integers(*shape, limit=8):
    return torch.randint(-limit, limit, shape, dtype=torch.int32)


def samples():
    yield Call(integers(5, 72))
    yield Call(integers(1, 8), 2)
    yield Call(integers(2, 3, 40, limit=2**30))
    yield Call(E2M1.decode(torch.randint(16, (3, 56))))
    yield Call(integers(25, 4136))


def compare(call, got, want):
    assert torch.equal(as_bytes(got[0]), as_bytes(want[0]))


def bad_inputs():
    yield Call(integers(2, 8).long()), "weight has dtype"
    yield Call(integers(8)), "weight has shape"
    yield Call(integers(0, 8)), "must not be empty"
    yield Call(integers(2, 12)), "8 must divide its last dimension"


def make(rows):
    return Call(integers(rows, 4096))


OPERATORS = [
    Operator(
        "npu_convert_weight_to_int4pack",
        reference,
        samples,
        bad_inputs,
        compare,
        workloads=[Workload("npu_convert_weight_to_int4pack", make, reference, (512,))],
    )
]
