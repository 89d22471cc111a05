"""Turns a gradient formula into an Autograd kernel.

`torch.library.register_autograd` refuses keyword-only tensors, which many of our schemas have.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Any, Optional

import torch
from torch import Tensor

Refusal = Callable[[dict[str, Any]], Optional[str]]


def may_differentiate() -> bool:
    return torch.is_grad_enabled() or torch.autograd.forward_ad._current_level >= 0


class Formula:
    """An operator's gradient.

    The function's positional parameters take the gradients of the operator's first results (None
    for an unused one). Later results are not differentiable, nor one whose parameter starts with
    `_`. Its keyword-only parameters name what it needs, and only that is saved: arguments of the
    schema, names from `results`, and `needs_grad`, the names of the arguments that want a
    gradient. It returns gradients by name.

    `refuse` gets the arguments of a call that wants a gradient, and returns why it has none, if so.
    """

    def __init__(
        self,
        overload: Any,
        function: Callable[..., Any],
        results: Sequence[str],
        refuse: Refusal | None,
    ) -> None:
        arguments = overload._schema.arguments
        code = function.__code__
        wanted = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]
        self._overload = overload
        self._name = overload.overloadpacket.__name__
        self._function = function
        self._defaults = {argument.name: argument.default_value for argument in arguments}
        self._keywords = [argument.name for argument in arguments if argument.kwarg_only]
        self._positional = len(arguments) - len(self._keywords)
        self._refuse = refuse
        self._grad_names = code.co_varnames[: code.co_argcount]
        self._wants_needs_grad = "needs_grad" in wanted
        known = [*self._defaults, *results]
        self._saved = {name: known.index(name) for name in wanted if name != "needs_grad"}
        methods = {"forward": staticmethod(self._forward), "backward": staticmethod(self._backward)}
        class_name = self._name.title().replace("_", "")
        self._node: Any = type(class_name, (torch.autograd.Function,), methods)

    def kernel(self, keyset: torch._C.DispatchKeySet, *args: Any, **kwargs: Any) -> Any:
        if not may_differentiate():
            return self._below(keyset, args, kwargs)
        # The dispatcher leaves out arguments that have their default values.
        values = tuple({**self._defaults, **dict(zip(self._defaults, args)), **kwargs}.values())
        tracked = torch.is_grad_enabled() and any(
            isinstance(value, Tensor) and value.requires_grad for value in values
        )
        if tracked and self._refuse and (why := self._refuse(dict(zip(self._defaults, values)))):
            raise RuntimeError(f"{self._name}: {why}")
        # In forward mode the node raises, where going round it would lose the tangent.
        if tracked or torch.autograd.forward_ad._current_level >= 0:
            return self._node.apply(keyset, *values)
        return self._run(keyset, values)

    def _run(self, keyset: torch._C.DispatchKeySet, values: tuple[Any, ...]) -> Any:
        keywords = dict(zip(self._keywords, values[self._positional :]))
        return self._below(keyset, values[: self._positional], keywords)

    def _below(self, keyset: torch._C.DispatchKeySet, args: Any, kwargs: Any) -> Any:
        with torch._C._AutoDispatchBelowAutograd():
            below = keyset & torch._C._after_autograd_keyset
            return self._overload.redispatch(below, *args, **kwargs)

    def _forward(self, ctx: Any, keyset: torch._C.DispatchKeySet, *values: Any) -> Any:
        result = self._run(keyset, values)
        results = result if isinstance(result, tuple) else (result,)
        everything = values + results
        saved = {name: everything[index] for name, index in self._saved.items()}
        ctx.tensor_names = [name for name, value in saved.items() if isinstance(value, Tensor)]
        ctx.save_for_backward(*map(saved.pop, ctx.tensor_names))
        ctx.others = saved
        ctx.set_materialize_grads(False)
        named = zip_longest(results, self._grad_names, fillvalue="_")
        constants = [value for value, name in named if name.startswith("_")]
        ctx.mark_non_differentiable(*(value for value in constants if isinstance(value, Tensor)))
        return result

    def _backward(self, ctx: Any, *grads: Tensor | None) -> tuple[Tensor | None, ...]:
        grads = grads[: len(self._grad_names)]
        needed = [name for name, need in zip(self._defaults, ctx.needs_input_grad[1:]) if need]
        found: dict[str, Tensor | None] = {}
        if any(grad is not None for grad in grads):
            tensors = ctx.saved_tensors
            saved = {**ctx.others, **dict(zip(ctx.tensor_names, tensors))}
            if self._wants_needs_grad:
                saved["needs_grad"] = frozenset(needed)

            def compute() -> tuple[Tensor | None, ...]:
                return tuple(map(self._function(*grads, **saved).get, needed))

            gradients = without_second_derivative(self._name, compute, *grads, *tensors)
            found = dict(zip(needed, gradients))
        return None, *map(found.get, self._defaults)


def without_second_derivative(name: str, compute: Callable[[], Any], *inputs: Tensor | None) -> Any:
    """The gradients that `compute` makes from `inputs`. Differentiating them again is an error."""
    return _Once.apply(name, compute, *inputs) if torch.is_grad_enabled() else compute()


class _Once(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, name: str, compute: Callable[[], Any], *_: Tensor | None) -> Any:
        ctx.operator = name
        return compute()

    @staticmethod
    def backward(ctx: Any, *_: Tensor) -> None:
        raise RuntimeError(f"{ctx.operator} has no second derivative")
