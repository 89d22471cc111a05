"""The kernel that an operator has until its wrapper is loaded, and for tensors off the NPU."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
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
        tensors = list(_tensors((*zip(names, args), *kwargs.items())))
        _check_dense(operator.name, tensors)
        # Which arguments may stay on the host is the wrapper's to say.
        if tensors and all(tensor.device.type != "npu" for _, tensor in tensors):
            argument, tensor = tensors[0]
            raise RuntimeError(
                f"{operator.name}: {argument} is on {tensor.device}, but must be on the NPU: "
                "move it with .npu()"
            )
        load()
        device = torch._C.DispatchKey.PrivateUse1
        if not overload.has_kernel_for_dispatch_key(device):
            raise RuntimeError(f"{name} has no PrivateUse1 kernel, in Python or in its wrapper")
        return overload.redispatch(torch._C.DispatchKeySet(device), *args, **kwargs)

    return stub


def _tensors(arguments: Iterable[tuple[str, object]]) -> Iterator[tuple[str, torch.Tensor]]:
    for name, value in arguments:
        for item in value if isinstance(value, (list, tuple)) else [value]:
            if isinstance(item, torch.Tensor):
                yield name, item


def _check_dense(operator: str, tensors: list[tuple[str, torch.Tensor]]) -> None:
    for argument, tensor in tensors:
        if tensor.layout != torch.strided:
            raise RuntimeError(f"{operator}: {argument} is {tensor.layout}, but must be dense")
