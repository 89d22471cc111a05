"""Looks for operators that keep a long sum in 16 bits, where a card keeps it in float32.

OpInfo's samples are stretched along one dimension and made positive, so that their sums grow. They
run forward and backward in bfloat16 and float16, against float32. Needs `expecttest`.
"""

import contextlib
import math
import random
import sys

import torch
from against_float32 import HALVES, AgainstFloat32, tensors
from opinfo import chosen_operators, judge, parse_options
from switch import unchecked
from torch.testing._internal.opinfo.core import BinaryUfuncInfo, UnaryUfuncInfo
from torch.utils._pytree import tree_map_only

LENGTH = 4096  # A sum of ones stops at 256 in bfloat16, and at 2048 in float16.
MOST_ELEMENTS = 1 << 18
MOST_BYTES = 48 << 20  # Stops a sample whose result grows with the square of its length.
# Their kernels trust offsets that stretching spoils. test_wide_sums.py has long sums for them.
NOT_STRETCHED = ("_segment_reduce", "nn.functional.embedding_bag")

EXPECTED = {
    "_linear_cross_entropy_batch_chunked": "torch's own Python adds up the chunks, on any device",
    "cumprod": "its running product leaves float32's range, and the reference's is float64",
}


def stretches(leaves):
    """Sets of (tensor, dimension) that may have to grow together for the call to stay valid."""
    places = [(i, dim) for i, leaf in enumerate(leaves) for dim in range(leaf.dim())]
    found = {}
    for i, dim in places:
        size, from_end = leaves[i].shape[dim], dim - leaves[i].dim()
        alike = [(j, d) for j, d in places if leaves[j].shape[d] == size]
        for group in (
            alike,
            [(j, d) for j, d in alike if d == dim],
            [(j, d) for j, d in alike if d - leaves[j].dim() == from_end],
            [(j, d) for j, d in alike if j > 0 and d == dim],
            [(i, dim)],
        ):
            if size and group:
                found[frozenset(group)] = size
    return found.items()


def stretched_calls(sample):
    call = ((sample.input, *sample.args), sample.kwargs)
    leaves = tensors(call)
    if any(leaf.layout != torch.strided for leaf in leaves):
        return
    for group, size in stretches(leaves):
        times = -(-LENGTH // size)
        repeats = [
            [times if (i, dim) in group else 1 for dim in range(leaf.dim())]
            for i, leaf in enumerate(leaves)
        ]
        if all(t.numel() * math.prod(r) <= MOST_ELEMENTS for t, r in zip(leaves, repeats)):
            grown = {id(t): t.repeat(r) for t, r in zip(leaves, repeats)}
            yield tree_map_only(torch.Tensor, lambda t, grown=grown: grown[id(t)], call)


def run(op, call, dtype):
    """Returns False if the call is not valid, as many are not after stretching."""

    def to_device(tensor):
        if not tensor.is_floating_point():
            return tensor.npu()
        return tensor.abs().to("npu", dtype).requires_grad_(op.supports_autograd)

    try:
        args, kwargs = tree_map_only(torch.Tensor, to_device, call)
        outputs = [tensor for tensor in tensors(op(*args, **kwargs)) if tensor.requires_grad]
        inputs = [tensor for tensor in tensors((args, kwargs)) if tensor.requires_grad]
    except Exception:
        return False
    if outputs:
        with contextlib.suppress(RuntimeError):  # It may lack a 16-bit kernel, or the memory.
            weights = [torch.rand_like(output) + 0.5 for output in outputs]
            torch.autograd.grad(outputs, inputs, weights, allow_unused=True)
    return True


def sweep(op, limit, mode):
    """Returns how many calls ran."""
    samples = list(op.sample_inputs("cpu", torch.float32))
    if isinstance(op, (UnaryUfuncInfo, BinaryUfuncInfo)):
        limit = 2  # Their only sums undo broadcasting, by `sum`.
    chosen = random.Random(0).sample(samples, min(limit, len(samples)))
    count = 0
    for sample in chosen:
        for call in stretched_calls(sample):
            with mode:
                count += sum(run(op, call, dtype) for dtype in HALVES)
    return count


@unchecked()  # A card lacks some kernels in 16 bits, but their sums must be right here too.
def main(arguments=None):
    options = parse_options(__doc__, arguments, samples=12)
    torch.npu.set_per_process_memory_fraction(MOST_BYTES / torch.npu.mem_get_info()[1])
    mode = AgainstFloat32()
    calls = 0
    for op in chosen_operators(options.names):
        if op.name not in NOT_STRETCHED and any(
            op.supports_dtype(dtype, "cpu") for dtype in HALVES
        ):
            torch.manual_seed(0)
            calls += sweep(op, options.samples, mode)
    print(f"{calls} calls ran")
    return judge(mode.compared, mode.failures, EXPECTED)


if __name__ == "__main__":
    sys.exit(main())
