"""Lets torch.compile trace an operator that returns arguments that it writes.

torch can make a writing operator pure only if no result aliases an argument. So tracing calls a
twin that returns only the other results, and then puts the arguments themselves in front.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch._subclasses.functional_tensor import FunctionalTensorMode

from ._registry import Operator


def trace_through_twin(operator: Operator, schema: str, arguments: Sequence[str]) -> None:
    original = operator.packet.default
    names = [each.name for each in original._schema.arguments]
    positions = [names.index(argument) for argument in arguments]
    others = [str(each.type) for each in original._schema.returns[len(arguments) :]]
    name = f"_{operator.name}_without_aliases"
    parameters = schema[schema.index("(") : schema.rindex("->")]
    operator.library.define(f"{name}{parameters}-> ({', '.join(others)})")
    twin = getattr(getattr(torch.ops, operator.namespace), name).default

    def run(*args: Any, **kwargs: Any) -> Any:
        return _as_returned(_as_tuple(original(*args, **kwargs))[len(arguments) :])

    def trace(mode: FunctionalTensorMode, *args: Any, **kwargs: Any) -> Any:
        with mode:
            results = _as_tuple(twin(*args, **kwargs))
        return _as_returned((*(args[position] for position in positions), *results))

    operator.library.impl(name, run, "CompositeExplicitAutograd")
    original.py_impl(FunctionalTensorMode)(trace)


def _as_tuple(returned: Any) -> tuple[Any, ...]:
    if returned is None:
        return ()
    return tuple(returned) if isinstance(returned, (tuple, list)) else (returned,)


def _as_returned(results: tuple[Any, ...]) -> Any:
    return results[0] if len(results) == 1 else results or None
