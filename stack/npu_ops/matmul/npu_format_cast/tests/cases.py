import torch

from tests.operators._contract import FLOATS, Call, Operator, random_shape


def samples():
    for dtype in *FLOATS, torch.int8:
        yield Call((9 * torch.randn(*random_shape(), 17, 40)).to(dtype), 29)
    yield Call(torch.randn(300, 400), 2)
    yield Call(torch.randn(5), 29)


def bad_inputs():
    yield Call(torch.ones(4, 4), 3), "acl_format is 3, which an Ascend950 lacks"
    yield Call(torch.ones(4, 4), 7), "acl_format 7 is not implemented"


OPERATORS = [Operator("npu_format_cast", lambda input, _: input.clone(), samples, bad_inputs)]
