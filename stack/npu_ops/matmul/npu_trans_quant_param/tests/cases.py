import torch

from tests.operators._contract import Call, Operator, Workload
from tests.operators._products import pack_scale


def reference(scale, offset=None, round_mode=0):
    if round_mode == 1:  # To 11 significant bits.
        fraction, exponent = scale.double().frexp()
        scale = ((fraction * 2048).round() / 2048).ldexp(exponent).float()
    return pack_scale(scale, None if offset is None else offset.round().clamp(-256, 255))


def samples():
    ties = 1 + torch.arange(41) * 2.0**-12
    for round_mode in 0, 1:
        yield Call(torch.randn(5, 19), round_mode=round_mode)
        yield Call(ties, torch.arange(41) * 15.5 - 310, round_mode)
    yield Call(torch.rand(1), torch.randn(9) * 50)
    yield Call(torch.rand(1, 9), torch.randn(1) * 50)
    yield Call(torch.rand(100_001), torch.randn(100_001) * 200)


def bad_inputs():
    yield Call(torch.ones(4).half()), "scale has dtype"
    yield Call(torch.ones(0)), "scale has shape"
    yield Call(torch.ones(4), torch.ones(3)), "offset has shape"
    yield Call(torch.ones(4), round_mode=2), "round_mode is 2"


def make(rows):
    return Call(torch.rand(rows, 1024))


OPERATORS = [
    Operator(
        "npu_trans_quant_param",
        reference,
        samples,
        bad_inputs,
        workloads=[Workload("npu_trans_quant_param", make, pack_scale, (64,))],
    )
]
