"""The kernel that an operator has until its wrapper is loaded, and for tensors off the NPU."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

from ._registry import Operator


def register_stub(operator: Operator, overload: str, load: Callable[[], object]) -> None:
    # Under this key a PrivateUse1 kernel outranks a stub, with no warning and no gap between them.
    operator.stubs = operator.stubs or torch.library.Library(operator.namespace, "IMPL")
    operator.stubs.impl(overload, _stub(operator, overload, load), "CompositeExplicitAutograd")


def _stub(operator: Operator, name: str, load: Callable[[], object]) -> Callable[..., Any]:
    def stub(*args: Any, **kwargs: Any) -> Any:
        overload = operator.overload(name)
        names = (argument.name for argument in overload._schema.arguments)
        for argument, value in (*zip(names, args), *kwargs.items()):
            _check_on_npu(operator.name, argument, value)
        load()
        device = torch._C.DispatchKey.PrivateUse1
        if not overload.has_kernel_for_dispatch_key(device):
            raise RuntimeError(f"{name} has no PrivateUse1 kernel, in Python or in its wrapper")
        return overload.redispatch(torch._C.DispatchKeySet(device), *args, **kwargs)

    return stub


def _check_on_npu(operator: str, argument: str, value: object) -> None:
    for item in value if isinstance(value, (list, tuple)) else [value]:
        if not isinstance(item, torch.Tensor):
            continue
        if item.device.type != "npu":
            raise RuntimeError(
                f"{operator}: {argument} is on {item.device}, but must be on the NPU: "
                "move it with .npu()"
            )
        if item.layout != torch.strided:
            raise RuntimeError(f"{operator}: {argument} is {item.layout}, but must be dense")
