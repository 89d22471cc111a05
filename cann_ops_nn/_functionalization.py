"""Lets torch.compile trace an operator that returns the argument that it writes.

torch can make a writing operator pure only if no result aliases an argument. So tracing calls a
twin that returns nothing, and then takes the argument itself as the result.
"""

from __future__ import annotations

from typing import Any

import torch
from torch._subclasses.functional_tensor import FunctionalTensorMode

from ._registry import Operator


def trace_through_twin(operator: Operator, schema: str, argument: str) -> None:
    original = operator.packet.default
    position = [each.name for each in original._schema.arguments].index(argument)
    name = f"_{operator.name}_returning_nothing"
    operator.library.define(f"{name}{schema[schema.index('(') : schema.rindex('->')]}-> ()")
    twin = getattr(getattr(torch.ops, operator.namespace), name).default

    def run(*args: Any, **kwargs: Any) -> None:
        original(*args, **kwargs)

    def trace(mode: FunctionalTensorMode, *args: Any, **kwargs: Any) -> Any:
        with mode:
            twin(*args, **kwargs)
        return args[position]

    operator.library.impl(name, run, "CompositeExplicitAutograd")
    original.py_impl(FunctionalTensorMode)(trace)
