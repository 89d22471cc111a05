"""Lets `torch.library.opcheck` take npu tensors that require grad, and one-byte floats."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from cann_toolkit._patching import patch

from .. import _backend

_AUTOGRAD_KEYS = ("AutogradPrivateUse1", "Autograd", "CompositeImplicitAutograd")


def _tensors(tree: Any) -> list[torch.Tensor]:
    return [leaf for leaf in tree_leaves(tree) if isinstance(leaf, torch.Tensor)]


def _check_autograd_registration(op: Any, args: Any, kwargs: Any) -> None:
    """Without an autograd kernel, an operator must not make results that require grad."""
    if any(torch._C._dispatch_has_kernel_for_dispatch_key(op.name(), k) for k in _AUTOGRAD_KEYS):
        return
    inputs = set(map(id, _tensors((args, kwargs))))
    mode = torch._C._get_autograd_fallback_mode()
    torch._C._set_autograd_fallback_mode("nothing")
    try:
        results = _tensors(op(*args, **kwargs))
    finally:
        torch._C._set_autograd_fallback_mode(mode)
    if any(result.requires_grad and id(result) not in inputs for result in results):
        raise AssertionError(
            f"{op.name()}: a result requires grad, but the operator does not have an autograd "
            "kernel. Register one, or call the operators inside it under torch.no_grad()."
        )


class _CompareByteFloats(TorchDispatchMode):
    """The schema check looks for mutation with allclose, which has no kernel for these."""

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is torch.ops.aten.allclose.default and args[0].dtype.itemsize == 1:
            return torch.equal(args[0].view(torch.uint8), args[1].view(torch.uint8))
        return func(*args, **(kwargs or {}))


def install() -> None:
    tests: Any = sys.modules["torch.testing._internal.optests.generate_tests"]
    check_on_other_devices, schema_mode = tests.autograd_registration_check, tests.SchemaCheckMode

    def check(op: Any, args: Any, kwargs: Any) -> None:
        on_npu = any(tensor.device.type == "npu" for tensor in _tensors((args, kwargs)))
        (_check_autograd_registration if on_npu else check_on_other_devices)(op, args, kwargs)

    @contextlib.contextmanager
    def schema_check() -> Iterator[None]:
        with _CompareByteFloats(), schema_mode():
            yield

    patch(
        "torch.testing._internal.optests.generate_tests",
        "autograd_registration_check",
        check,
        "opcheck refuses npu tensors that require grad",
    )
    patch(
        "torch.testing._internal.optests.generate_tests",
        "SchemaCheckMode",
        schema_check,
        "opcheck cannot compare one-byte floats",
    )
    patch(
        "torch.testing._internal.optests.generate_tests",
        "ALL_TEST_UTILS",
        {name: _backend.waiving_refusals()(test) for name, test in tests.ALL_TEST_UTILS.items()},
        "opcheck compares with operators that a card refuses for some dtypes and ranks",
    )
