"""Every operator against its reference, in every layout. `.ci/sanitize` runs these too."""

import random

import pytest
import torch

from tests.operators._contract import BadValues, is_among
from tests.operators._running import (
    check_against_reference,
    deterministic,
    digest,
    digests_of,
    naming,
    results_of,
    threads,
)

RAW_TYPES = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


def scrambled(tensor):
    """The same values with the dimensions in another order, gaps and an offset."""
    raw = tensor.view(RAW_TYPES[tensor.element_size()])
    strides, size = [0] * raw.dim(), random.choice([1, 1, 2])
    for dim in random.sample(range(raw.dim()), raw.dim()):
        strides[dim] = size
        size = size * raw.shape[dim] + random.choice([0, 1, 3])
    offset = random.randint(0, 5)
    storage = torch.full((size + offset,), -1).to(raw.dtype)
    return storage.as_strided(raw.shape, strides, offset).copy_(raw).view(tensor.dtype)


def expanded(tensor):
    """Other values, with a stride of 0. Indices and counts must stay valid, and so as they are."""
    if not tensor.is_floating_point() or tensor.dim() == 0 or tensor.numel() == 0:
        return tensor
    return tensor.narrow(random.randrange(tensor.dim()), 0, 1).expand(tensor.shape)


@pytest.mark.parametrize("seed", [0, 1])
def test_matches_the_reference(operator, seed):
    for call in operator.seeded_samples(seed):
        check_against_reference(operator, call)


@pytest.mark.parametrize("layout", [scrambled, expanded])
def test_layout_does_not_change_the_bits(operator, layout):
    for call in operator.seeded_samples(2):
        kept = operator.written(call) if layout is expanded else []  # Outputs cannot overlap.
        strided = call.map(lambda t, kept=kept: t if is_among(t, kept) else layout(t))
        if not operator.takes_strides and not all(t.is_contiguous() for t in strided.tensors()):
            with naming(call), pytest.raises(RuntimeError, match="must be contiguous"):
                strided.npu()(operator.function)
            continue
        with naming(call), deterministic():
            want = results_of(operator, strided.map(torch.Tensor.contiguous).npu())
            assert digest(results_of(operator, strided.npu())) == digest(want)


def test_thread_count_does_not_change_the_bits(operator):
    digests = []
    for count in 1, 2, 5:
        with threads(count):
            digests.append(digests_of(operator))
    assert digests[0] == digests[1] == digests[2]


def test_inputs_are_left_alone(operator):
    for call in operator.seeded_samples():
        on_device = call.npu()
        on_device(operator.function)
        for before, after in zip(call.tensors(), on_device.tensors()):
            if not is_among(before, operator.written(call)):
                assert digest([after.cpu()]) == digest([before])


def test_a_write_is_counted(writing):
    """Autograd relies on the version to notice that a saved tensor has changed."""
    call = writing.seeded_samples()[0].npu()
    before = [tensor._version for tensor in writing.written(call)]
    call(writing.function)
    assert before and all(t._version > old for t, old in zip(writing.written(call), before))


def test_a_write_stays_within_its_view(writing):
    for call in writing.seeded_samples():
        strided = call.map(scrambled).npu()
        views = [t.view(RAW_TYPES[t.element_size()]) for t in writing.written(strided)]
        storages = [
            v.as_strided([v.untyped_storage().nbytes() // v.itemsize], [1], 0) for v in views
        ]
        strided(writing.function)
        for view, storage in zip(views, storages):
            view.copy_(torch.full(view.shape, -1).to(view.dtype))  # As `scrambled` fills the gaps.
            with naming(call):
                assert (storage.cpu().view(torch.uint8) == 255).all()


def test_bad_input_is_named(operator):
    for call, pattern in operator.bad_inputs():
        with pytest.raises(RuntimeError, match=pattern):
            call.npu()(operator.function)
    check_against_reference(operator, operator.seeded_samples()[0])


def test_meta_refuses_what_the_real_call_does(operator):
    for call, pattern in operator.bad_inputs():
        if isinstance(call, BadValues):
            continue
        with naming(call), pytest.raises(RuntimeError, match=pattern):
            call.meta()(operator.function)


def test_wrong_ranks_and_types_never_crash(operator):
    """Each call either works or raises; under the sanitisers, without touching foreign memory."""
    changes = [
        lambda t: t.new_empty(()),
        lambda t: t.new_empty(0),
        lambda t: t.unsqueeze(0),
        lambda t: t[..., :-1] if t.dim() else t,
        lambda t: t[:-1] if t.dim() else t,
        lambda t: torch.zeros(t.shape, dtype=torch.int16),
    ]
    refused = 0
    for call in operator.seeded_samples()[:8]:
        for victim in call.tensors():
            for change in changes:
                broken = call.map(
                    lambda t, victim=victim, change=change: change(t) if t is victim else t
                )
                try:
                    broken.npu()(operator.function)
                except RuntimeError as error:
                    assert "INTERNAL ASSERT" not in str(error)
                    refused += 1
    assert refused > 0 or operator.name == "npu_format_cast"  # That one takes any tensor.


def test_wild_indices_stay_in_bounds(operator):
    """Counts, offsets and targets are read on the device, so any value must be safe."""

    def wild(tensor):
        if tensor.dtype not in (torch.int32, torch.int64):
            return tensor
        limits = torch.iinfo(tensor.dtype)
        pool = torch.tensor(
            [limits.min, -7, -1, 0, 1, 3, 40, 10**6, limits.max], dtype=tensor.dtype
        )
        keep = torch.rand(tensor.shape) < 0.5
        return torch.where(keep, tensor, pool[torch.randint(len(pool), tensor.shape)])

    for call in operator.seeded_samples():
        try:
            got = results_of(operator, call.map(wild).npu())
        except RuntimeError as error:
            assert "INTERNAL ASSERT" not in str(error)
        else:
            assert [t.shape for t in got] == [t.shape for t in results_of(operator, call.npu())]
