"""Every function of the table against torch, and what each refuses."""

import pytest
import torch
from torch.utils._pytree import tree_map_only

from tests.standard_functions.calling import FUNCTIONS, RefusedError, call, device
from tests.standard_functions.cases import CASES

# One rounding of the result, in the 16-bit types.
TOLERANCES = {torch.float16: 1e-3, torch.bfloat16: 8e-3, torch.float32: 2e-5, torch.float64: 1e-12}
each_function = pytest.mark.parametrize("name", FUNCTIONS)


@pytest.fixture(autouse=True)
def _seeded_device():
    torch.manual_seed(0)
    with device():
        yield


def case_of(name):
    return CASES.get(name) or CASES[name.removeprefix("Inplace")]


def samples_of(name, dtype):
    return case_of(name).samples(lambda *shape: (2 * torch.randn(shape)).to(dtype))


def as_view(x):
    """The same values with an offset, gaps, and the dimensions in reverse order in memory."""
    base = x.new_zeros([*reversed(x.shape), 2])[..., 1]
    return base.permute(tuple(reversed(range(x.dim())))).copy_(x)


def expected_of(name, sample):
    def results(arguments):
        found = case_of(name).reference(*arguments)
        return list(found) if isinstance(found, tuple) else [found]

    def widened(x):
        return x.float() if x.dtype in (torch.float16, torch.bfloat16) else x

    values = results(tree_map_only(torch.Tensor, widened, sample))
    return [value.to(typed.dtype) for value, typed in zip(values, results(sample))]


def is_output(kind, parameter):
    return kind in "OW" and not parameter.endswith("Ref")


def arguments_of(name, sample, outputs):
    inputs, outputs = iter(sample), iter(outputs)
    return [
        next(outputs if is_output(kind, parameter) else inputs)
        for kind, parameter in FUNCTIONS[name]
    ]


def first_call(name):
    sample = samples_of(name, case_of(name).dtypes[0])[0]
    return sample, [torch.zeros(x.shape, dtype=x.dtype) for x in expected_of(name, sample)]


def contiguous(x):
    return x.clone(memory_format=torch.contiguous_format)


@each_function
def test_it_matches_torch(name):
    in_place, compared = name.startswith("Inplace"), 0
    for dtype in case_of(name).dtypes:
        for sample in samples_of(name, dtype):
            expected = expected_of(name, sample)
            if in_place and expected[0].dtype != dtype:
                with pytest.raises(RefusedError, match="cannot hold"):
                    call(name, *sample)
                continue
            for layout in (contiguous, as_view):
                inputs = tree_map_only(torch.Tensor, layout, sample)
                outputs = [layout(torch.full_like(x, 99)) for x in expected]
                call(name, *arguments_of(name, inputs, outputs))
                for found, wanted in zip(inputs[:1] if in_place else outputs, expected):
                    tolerance = TOLERANCES.get(wanted.dtype, 0)
                    torch.testing.assert_close(
                        found, wanted, rtol=tolerance, atol=min(tolerance, 2e-5), equal_nan=True
                    )
                    compared += 1
    assert compared


@each_function
def test_it_refuses_null_and_complex_arguments_and_a_wrong_output(name):
    arguments = arguments_of(name, *first_call(name))
    for position, (kind, parameter) in enumerate(FUNCTIONS[name]):
        value, bad = arguments[position], []
        if kind in "TMXUOWLSI" and not parameter.endswith("?"):
            bad.append((None, 161001))
        if isinstance(value, torch.Tensor):
            bad.append((torch.zeros(value.shape, dtype=torch.complex128), 161002))
            bad.append((value.new_zeros([1] * 9), 161002))
            if is_output(kind, parameter):
                bad.append((value.new_zeros(2, *value.shape), 161002))
        for replacement, status in bad:
            with pytest.raises(RefusedError, match=f"^{status}: aclnn{name}: "):
                call(name, *arguments[:position], replacement, *arguments[position + 1 :])


@pytest.mark.parametrize("name", [name for name in CASES if CASES[name].refusals])
def test_it_refuses_its_own_bad_arguments_and_writes_nothing(name):
    sample, outputs = first_call(name)
    for position, value, words in CASES[name].refusals:
        changed = [*sample[:position], value, *sample[position + 1 :]]
        with pytest.raises(RefusedError, match=f"^161002: .*{words}"):
            call(name, *arguments_of(name, changed, outputs))
        assert not any(output.any() for output in outputs)
