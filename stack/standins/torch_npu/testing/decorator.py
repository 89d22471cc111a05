"""Makes one test for each dtype and format that a method is marked with."""

from __future__ import annotations

import functools
import inspect
import itertools
from collections.abc import Callable
from typing import Any

import torch

from soft_npu._missing import missing_attribute

Test = Callable[..., Any]


class _Marker:
    kind: str

    def __init__(self, *values: Any) -> None:
        if not values:
            raise RuntimeError(f"{type(self).__name__} needs at least one {self.kind}")
        self.values = values

    def __call__(self, test: Test) -> Test:
        setattr(test, f"{self.kind}s", self.values)
        return test


class Dtypes(_Marker):
    kind = "dtype"

    def __init__(self, *values: torch.dtype) -> None:
        super().__init__(*values)
        for value in values:
            if not isinstance(value, torch.dtype):
                raise RuntimeError(f"Dtypes: {value!r} is not a dtype of torch")


class Formats(_Marker):
    kind = "format"


def instantiate_tests(cls: type) -> type:
    """Replaces each marked method by one for each combination, such as `test_add_float16_2`."""
    for name, test in list(vars(cls).items()):
        kinds = [kind for kind in ("dtype", "format") if hasattr(test, f"{kind}s")]
        if not kinds:
            continue
        parameters = list(inspect.signature(test).parameters)
        targets = [_parameter_for(kind, parameters, name) for kind in kinds]
        fixed = {"device": "npu"} if "device" in parameters else {}
        for values in itertools.product(*(getattr(test, f"{kind}s") for kind in kinds)):
            title = "_".join([name, *(str(value).removeprefix("torch.") for value in values)])
            setattr(cls, title, _bound(test, title, {**fixed, **dict(zip(targets, values))}))
        delattr(cls, name)
    return cls


def _parameter_for(kind: str, parameters: list[str], test: str) -> str:
    found = [name for name in parameters if kind in name]
    if len(found) != 1:
        raise RuntimeError(f"{test} must have one parameter whose name contains {kind!r}")
    return found[0]


def _bound(test: Test, title: str, arguments: dict[str, Any]) -> Test:
    @functools.wraps(test)
    def case(self: Any) -> Any:
        return test(self, **arguments)

    del case.__wrapped__  # pytest would look there, and take its parameters for fixtures.
    case.__name__ = title
    return case


__getattr__ = missing_attribute(__name__)
