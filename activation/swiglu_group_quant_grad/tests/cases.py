import torch

from tests.operators._contract import Call, Operator, Workload
from tests.operators._folders import cases_of

plain = cases_of("swiglu_group_grad")


def reference(grad_y, x, *, weight=None, group_index=None, **options):
    grad_x, grad_weight = plain.reference(
        grad_y, x, weight=weight, group_index=group_index, **options
    )
    if weight is None:
        return grad_x, torch.zeros(0)
    live = plain.forward.live_mask(x, group_index).reshape(weight.shape)
    return grad_x, torch.where(live, grad_weight, 0)


def samples():
    for call in plain.samples():
        grad_y, x = call.args
        yield Call(grad_y.reshape(*x.shape[:-1], x.shape[-1] // 2), x, **call.kwargs)
    grad_y, x, no_groups = torch.randn(3, 4), torch.randn(3, 8), torch.zeros(0).long()
    yield Call(grad_y, x, weight=torch.ones(3), y_origin=grad_y * 2, group_index=no_groups)
    yield Call(grad_y, x * 100, y_origin=grad_y * 2)


def bad_inputs():
    grad, x = torch.ones(4, 4), torch.ones(4, 8)
    yield Call(grad.view(2, 2, 4), x), "grad_y has shape"
    yield Call(grad.half(), x), "grad_y has dtype"
    yield Call(grad, x, y_origin=grad[:3]), "y_origin has shape"
    yield Call(grad, x, weight=torch.ones(4)), "y_origin is required"
    yield Call(grad, x, weight=torch.ones(5), y_origin=grad), "weight has shape"
    yield Call(grad, x, group_index=torch.ones(1).int()), "group_index has dtype"
    yield Call(grad, x, clamp_limit=0.0), "clamp_limit"


NAME = "swiglu_group_quant_backward"
OPERATORS = [
    Operator(
        NAME,
        reference,
        samples,
        bad_inputs,
        plain.compare,
        workloads=[Workload(NAME, plain.make, plain.formula)],
    )
]
