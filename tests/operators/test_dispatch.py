"""Every operator is a good citizen of torch's dispatcher."""

import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import ShapeEnv, is_concrete_int

from tests.operators._contract import RELATIVE_TOLERANCE, Call, tensors_of
from tests.operators._running import naming


def layouts(result):
    return [(t.shape, t.dtype, t.stride() if t.numel() > 1 else None) for t in tensors_of(result)]


def with_gradients(operator, call):
    """A call whose differentiable arguments require grad, and those arguments."""
    arguments = {**dict(enumerate(call.args)), **call.kwargs}
    leaves = {
        key: arguments[key].detach().requires_grad_()
        for key in operator.differentiable
        if arguments.get(key) is not None
    }
    args = [leaves.get(index, value) for index, value in enumerate(call.args)]
    kwargs = {key: leaves.get(key, value) for key, value in call.kwargs.items()}
    return Call(*args, **kwargs), list(leaves.values())


def test_meta_agrees_with_the_real_call(operator):
    for call in operator.seeded_samples():
        with naming(call):
            assert layouts(call.meta()(operator.function)) == layouts(call.npu()(operator.function))


@pytest.mark.thorough
def test_symbolic_sizes_stay_symbolic(operator):
    """Whatever the widths must be, the first size of the first argument is never fixed."""
    for call in operator.seeded_samples():
        first = call.tensors()[0]
        if first.dim() < 2 or first.shape[0] < 2 or first.shape[0] in first.shape[1:]:
            continue
        with naming(call):
            mode = FakeTensorMode(shape_env=ShapeEnv())
            fake = call.npu().map(lambda t, mode=mode: mode.from_tensor(t, static_shapes=False))
            with mode:
                fake(operator.function)
            assert not is_concrete_int(fake.tensors()[0].shape[0])


def test_opcheck(operator):
    samples = operator.seeded_samples()
    for call in samples[0], samples[-1]:
        call, _ = with_gradients(operator, call.npu())
        torch.library.opcheck(operator.function.default, call.args, call.kwargs)


def test_a_cpu_tensor_is_named(operator):
    call = operator.seeded_samples()[0]
    name = operator.function.default._schema.arguments[0].name
    first = call.tensors()[0]
    mixed = call.map(lambda t: t if t is first else t.to("npu"))
    for wrong in call, mixed:
        with pytest.raises(RuntimeError, match=rf"\b{name}\b.*(?i:cpu)"):
            wrong(operator.function)


def test_gradients_match_autograd_through_the_reference(differentiable):
    operator, checked = differentiable, 0
    for call in operator.seeded_samples():
        ours, our_leaves = with_gradients(operator, call.npu())
        output = tensors_of(ours(operator.function))[operator.gradient_output]
        if output.numel() == 0:
            continue
        grad = torch.randn(output.shape).to(output.dtype)
        got = torch.autograd.grad(output, our_leaves, grad.to("npu"))

        wide = call.map(lambda t: t.float() if t.dtype in RELATIVE_TOLERANCE else t)
        plain, leaves = with_gradients(operator, wide)
        expected = tensors_of(plain(operator.gradient_reference or operator.reference))
        want = torch.autograd.grad(expected[operator.gradient_output], leaves, grad.float())
        # A gradient may pass through results that were rounded to the output's type.
        tolerance = 2 * RELATIVE_TOLERANCE[output.dtype]
        for ours, leaf, expected in zip(got, our_leaves, want):
            with naming(call):
                assert (ours.shape, ours.dtype) == (leaf.shape, leaf.dtype)
                atol = tolerance * max(float(expected.abs().max()), 1.0)
                torch.testing.assert_close(ours.cpu().float(), expected, rtol=tolerance, atol=atol)
            checked += 1
    assert checked > 0


def seeded_grad(output, scale):
    values = torch.randn(output.shape, generator=torch.Generator().manual_seed(0))
    return (values * scale).clamp(-6e4, 6e4).half()


@pytest.mark.parametrize(("input_scale", "grad_scale"), [(300, 1e-4), (1e-3, 2e4), (30, 300)])
def test_float16_gradients_overflow_only_where_the_true_ones_do(
    differentiable, input_scale, grad_scale
):
    operator, checked = differentiable, 0
    for call in operator.seeded_samples():
        if call.tensors()[0].dtype != torch.float16 or call.tensors()[0].numel() == 0:
            continue
        call = call.map(lambda t: t * input_scale if t.dtype == torch.float16 else t)
        wide = call.map(lambda t: t.float() if t.dtype == torch.float16 else t)
        plain, leaves = with_gradients(operator, wide)
        reference = operator.gradient_reference or operator.reference
        output = tensors_of(plain(reference))[operator.gradient_output]
        want = torch.autograd.grad(output, leaves, seeded_grad(output, grad_scale).float())
        ours, leaves = with_gradients(operator, call.npu())
        output = tensors_of(ours(operator.function))[operator.gradient_output]
        got = torch.autograd.grad(output, leaves, seeded_grad(output, grad_scale).npu())
        for found, expected in zip(got, want):
            fits = expected.abs() < torch.finfo(found.dtype).max / 2
            with naming(call):
                assert found.cpu()[fits].isfinite().all()
            checked += int(fits.sum())
    assert checked > 0


def test_a_second_derivative_is_an_error(differentiable):
    operator = differentiable
    call = next(call for call in operator.seeded_samples() if call.tensors()[0].numel())
    call, leaves = with_gradients(operator, call.npu())
    output = tensors_of(call(operator.function))[operator.gradient_output]
    seed = torch.ones_like(output, requires_grad=True)
    for grad in torch.autograd.grad(output, leaves, seed, create_graph=True):
        for source in seed, *leaves:
            with pytest.raises(RuntimeError, match="has no second derivative"):
                torch.autograd.grad(grad.sum() + source.sum(), source, retain_graph=True)
