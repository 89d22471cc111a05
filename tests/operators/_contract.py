"""What an operator folder's `tests/cases.py` gives to the tests and benchmarks of all operators.

That file defines `OPERATORS`, a list of `Operator`. Every tensor in it is a CPU tensor.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

FLOATS = (torch.float16, torch.bfloat16, torch.float32)
HALVES = FLOATS[:2]

# One step of a 16-bit type, since the reference may round the other way; a few for float32.
RELATIVE_TOLERANCE = {torch.float16: 2.0**-10, torch.bfloat16: 2.0**-7, torch.float32: 1e-5}


class Call:
    """The arguments of one call."""

    def __init__(self, *args, **kwargs):
        self.args, self.kwargs = args, kwargs

    def __call__(self, function):
        return function(*self.args, **self.kwargs)

    def map(self, change):
        """The same call with `change` applied to each tensor."""
        args, kwargs = tree_map_only(torch.Tensor, change, (self.args, self.kwargs))
        return Call(*args, **kwargs)

    def npu(self):
        return self.map(lambda tensor: with_same_layout(tensor, "npu"))

    def meta(self):
        return self.map(
            lambda t: torch.empty_strided(t.shape, t.stride(), dtype=t.dtype, device="meta")
        )

    def tensors(self):
        return tensors_of((self.args, self.kwargs))

    def __repr__(self):
        shown = self.map(lambda t: f"{str(t.dtype)[6:]}{list(t.shape)}")
        return f"Call{shown.args, shown.kwargs}"


class BadValues(Call):
    """A bad input that Meta cannot tell: the fault is in a tensor's values, or in its format."""


def tensors_of(value):
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor)]


def is_among(tensor, tensors):
    return any(tensor is other for other in tensors)


def with_same_layout(tensor, device):
    """A copy that keeps the strides and the storage offset."""
    if tensor.numel() == 0:
        return torch.empty(tensor.shape, dtype=tensor.dtype, device=device)
    storage = torch.empty(0, dtype=torch.uint8).set_(tensor.untyped_storage())
    moved = storage.to(device, copy=True).view(tensor.dtype)
    return moved.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())


def as_bytes(tensor):
    return tensor.clone(memory_format=torch.contiguous_format).view(-1).view(torch.uint8)


def assert_close(got, want, *, steps=1.0, scale=None):
    """Floats agree within `steps` times RELATIVE_TOLERANCE; other types exactly.

    The error allowed for cancellation is 1e-6 of `scale`, by default the largest finite value.
    """
    assert (got.shape, got.dtype) == (want.shape, want.dtype)
    if want.dtype not in RELATIVE_TOLERANCE:
        torch.testing.assert_close(as_bytes(got), as_bytes(want), rtol=0, atol=0)
        return
    if scale is None:
        scale = float(want.float().nan_to_num(0, 0, 0).abs().max()) if want.numel() else 0.0
    limits = torch.finfo(want.dtype)
    torch.testing.assert_close(
        got,
        want,
        rtol=steps * RELATIVE_TOLERANCE[want.dtype],
        atol=steps * (1e-6 * scale + limits.smallest_normal * limits.eps),
        equal_nan=True,
    )


def compare_each(call, got, want):
    for ours, expected in zip(got, want):
        assert_close(ours, expected)


# Without instructions for the type, torch's product is a scalar loop, and no fair peer.
NARROW_PRODUCTS = {
    torch.bfloat16: torch.ops.mkldnn._is_mkldnn_bf16_supported(),
    torch.int8: torch.cpu._is_vnni_supported(),
}


def for_product(tensor):
    """The tensor in the type that torch multiplies fastest on this CPU: its own, or float32."""
    return tensor if NARROW_PRODUCTS.get(tensor.dtype) else tensor.float()


@dataclass(frozen=True)
class Workload:
    """A row of the benchmark."""

    name: str
    make: Callable[[int], Call]  # From a number of rows.
    formula: Callable  # The peer: the best plain torch formula, with the operator's arguments.
    rows: Sequence[int] = (512, 4096)
    backward: bool = False  # Also time the gradients of the first output.


@dataclass(frozen=True)
class Operator:
    name: str  # In torch.ops.cann_ops_nn, torch.ops.npu or torch.ops.atb.
    # Plain torch, with the operator's arguments and results. It writes to the same arguments.
    reference: Callable
    # Draws from `random` and torch, which the suite seeds. Cover every mode and dtype, odd widths,
    # and one size that is shared among threads (100,000 elements). Give plain layouts: the suite
    # makes strided ones.
    samples: Callable[[], Iterable[Call]]
    # Calls that must raise RuntimeError, each with a pattern that the message must contain.
    # Meta must refuse them in the same words, unless they are `BadValues`.
    bad_inputs: Callable[[], Iterable[tuple[Call, str]]]
    # (call, our tensors, the reference's tensors); it raises if they differ. The tensors are the
    # results, and then the arguments that were written.
    compare: Callable = compare_each
    # The tensor arguments, by position or keyword, that get gradients. Those are compared with
    # autograd through `gradient_reference`, or else `reference`, from output `gradient_output`.
    differentiable: Sequence[int | str] = ()
    gradient_output: int = 0
    gradient_reference: Callable | None = None
    workloads: Sequence[Workload] = ()
    takes_strides: bool = True  # If not, it must refuse a tensor that is not contiguous.
    on_host: Sequence[int] = ()  # The positions of tensors that a capture needs on the CPU.

    @property
    def function(self):
        namespaces = torch.ops.cann_ops_nn, torch.ops.npu, torch.ops.atb
        return next(getattr(each, self.name) for each in namespaces if hasattr(each, self.name))

    def written(self, call):
        """The tensors of the call that the schema marks as `Tensor(a!)`, in the schema's order."""
        arguments = self.function.default._schema.arguments
        given = {**{a.name: value for a, value in zip(arguments, call.args)}, **call.kwargs}
        names = [a.name for a in arguments if a.alias_info and a.alias_info.is_write]
        return tensors_of([given.get(name) for name in names])

    def with_own_outputs(self, call):
        """The same call on copies of the arguments that it writes."""
        return call.map(lambda t: t.clone() if is_among(t, self.written(call)) else t)

    def seeded_samples(self, seed=0):
        random.seed(seed)
        torch.manual_seed(seed)
        return list(self.samples())


def random_shape(least_rank=0, most_rank=3):
    """Small leading dimensions."""
    return [random.randint(1, 5) for _ in range(random.randint(least_rank, most_rank))]


def random_counts(total, groups):
    """`groups` int64 counts that add up to `total`; some are 0."""
    cuts = sorted(
        random.choice([0, total, *random.choices(range(total + 1), k=4)]) for _ in range(groups - 1)
    )
    return torch.tensor([0, *cuts, total]).diff()
