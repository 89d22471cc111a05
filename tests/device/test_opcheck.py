"""torch.library.opcheck judges operators on npu as it does on the CPU."""

import pytest
import torch


@pytest.fixture
def operator():
    with torch.library._scoped_library("device_opcheck", "FRAGMENT") as library:

        def define(kernel):
            library.define("op(Tensor x) -> Tensor")
            library.impl("op", kernel, "PrivateUse1")
            return torch.ops.device_opcheck.op.default

        yield define


def check_registration(op):
    x = torch.ones(2, device="npu", requires_grad=True)
    return torch.library.opcheck(op, (x,), test_utils="test_autograd_registration")


def test_an_operator_with_no_gradient_passes(operator):
    assert set(check_registration(operator(lambda x: x.detach() * 2)).values()) == {"SUCCESS"}


def test_autograd_inside_a_backend_kernel_fails(operator):
    with pytest.raises(Exception, match="does not have an autograd kernel"):
        check_registration(operator(lambda x: x * 2))


@pytest.mark.parametrize("writes", [False, True])
def test_an_undeclared_write_to_float8_is_found(operator, writes):
    op = operator(lambda x: x.view(torch.uint8).add_(int(writes)).clone())
    x = torch.ones(2).to("npu", torch.float8_e4m3fn)
    report = torch.library.opcheck(op, (x,), test_utils="test_schema", raise_exception=False)
    assert ("was mutated" if writes else "SUCCESS") in str(report["test_schema"])
