"""Compares npu with the CPU on PyTorch's OpInfo samples, in float32, forward and backward.

Fails if an operator differs that is not in EXPECTED, or matches although it is. Needs `expecttest`.
A sample that a card refuses is compared with the checks off, if its operator is in REFUSED.
"""

import argparse
import itertools
import sys
import warnings

import torch
import torch_npu  # noqa: F401
from against_float32 import tensors
from switch import unchecked
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves, tree_map

# The values of their results are unspecified.
UNINITIALISED = ("empty", "new_empty")
NO_SPARSE = "there are no sparse tensors on npu"
EXPECTED = {
    "double": "gives float32, as on a card",
    "to": "gives float32 for float64, as on a card",
    "to_sparse": NO_SPARSE,
    "sparse.sampled_addmm": NO_SPARSE,
    "sparse.mm.reduce": NO_SPARSE,
}
REFUSED = {
    # These ask for channels_last.
    *("to", "bool", "byte", "char", "short", "int", "long"),
    *("half", "bfloat16", "float", "chalf", "cfloat", "cdouble"),
    # Their gradients are in float64 or complex.
    *("softmax.with_dtype", "log_softmax.with_dtype", "nn.functional.softmin.with_dtype"),
    *("renorm", "linalg.eig"),
}


def copy_to(device, value):
    """Keeps a tensor's strides, and its place in its storage."""
    if not isinstance(value, torch.Tensor):
        return value
    if value.layout != torch.strided:
        return value.detach().to(device).requires_grad_(value.requires_grad)
    plain = value.detach().resolve_conj().resolve_neg()
    storage = plain.new_empty(0).set_(plain.untyped_storage()).to(device, copy=True)
    copy = storage.as_strided(plain.shape, plain.stride(), plain.storage_offset())
    return copy.detach().requires_grad_(value.requires_grad)


def evaluate(op, sample, device):
    args, kwargs = tree_map(
        lambda value: copy_to(device, value),
        ((sample.input, *sample.args), sample.kwargs),
        is_leaf=lambda value: isinstance(value, torch.Size),
    )
    if op.name == "tensor_split":  # Every device takes its indices on the CPU.
        args = (args[0], *sample.args)
    if "device" in kwargs:
        kwargs["device"] = device
    torch.manual_seed(0)
    with torch.device(device) if op.is_factory_function else warnings.catch_warnings():
        result = op(*args, **kwargs)
    if op.name.startswith(UNINITIALISED):
        return [result.shape, result.stride()]
    inputs = [tensor for tensor in tensors((args, kwargs)) if tensor.requires_grad]
    outputs = [t for t in tensors(sample.output_process_fn_grad(result)) if t.requires_grad]
    gradients = []
    if inputs and outputs:
        noise = torch.Generator().manual_seed(1)
        weights = [
            torch.randn(t.shape, dtype=t.dtype, generator=noise).to(t.device) for t in outputs
        ]
        gradients = torch.autograd.grad(outputs, inputs, weights, allow_unused=True)
    return [*tree_leaves(result), *gradients]


def evaluate_on_npu(op, sample):
    try:
        return evaluate(op, sample, "npu")
    except RuntimeError as error:
        if op.full_name not in REFUSED or "SOFT_NPU_CHECKS=0" not in str(error):
            raise
    with unchecked():
        return evaluate(op, sample, "npu")


def compare(op, limit):
    """How many samples match, and why the first one that does not match fails."""
    differentiable = op.supports_autograd and torch.float32 in op.supported_backward_dtypes("cpu")
    samples = op.sample_inputs("cpu", torch.float32, requires_grad=differentiable)
    matched = 0
    for sample in itertools.islice(samples, limit):
        try:
            expected = evaluate(op, sample, "cpu")
        except Exception:  # The CPU gives no answer to compare with.
            continue
        try:
            got = evaluate_on_npu(op, sample)
            torch.testing.assert_close(got, expected, equal_nan=True, check_device=False)
        except Exception as error:
            return matched, " ".join(str(error).split())[:140]
        matched += 1
    return matched, None


def parse_options(description, arguments, samples=None):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("names", nargs="*", help="only these operators")
    parser.add_argument("--samples", type=int, default=samples, help="at most this many for each")
    options = parser.parse_args(arguments)
    if unknown := set(options.names) - {op.name for op in op_db}:
        parser.error(f"OpInfo has no {', '.join(sorted(unknown))}")
    warnings.simplefilter("ignore")
    return options


def chosen_operators(names):
    usable = [op for op in op_db if op.supports_dtype(torch.float32, "cpu")]
    return [op for op in usable if not names or op.name in names]


def judge(tried, failures, expected):
    """Prints each surprise, and returns the exit status. The last two map names to reasons."""
    surprises = [f"{name} differs: {why}" for name, why in failures.items() if name not in expected]
    for name, why in expected.items():
        if name in failures:
            print(f"{name} differs, as expected: {why}")
        elif name in tried:
            surprises.append(f"{name} matches, but is listed as a failure: {why}")
    print(*surprises, f"{len(tried) - len(failures)} of {len(tried)} operators match", sep="\n")
    return int(bool(surprises) or not tried)


def main(arguments=None):
    options = parse_options(__doc__, arguments)
    tried, failures = set(), {}
    for op in chosen_operators(options.names):
        matched, failure = compare(op, options.samples)
        if matched or failure:
            tried.add(op.full_name)
        if failure:
            failures[op.full_name] = failure
    return judge(tried, failures, EXPECTED)


if __name__ == "__main__":
    sys.exit(main())
