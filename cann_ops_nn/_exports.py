"""What `cann_ops_nn.<op>` and `cann_ops_nn.ops.<op>` are."""

from __future__ import annotations

import functools
import importlib
import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch

from cann_toolkit._folders import place_of

from . import _catalogue, _registry
from ._registry import NAMESPACE, Operator

_TOP, _OPS = "cann_ops_nn", "cann_ops_nn.ops"

# Why a name is missing, for those whose folder failed to load.
failures: dict[str, str] = {}


def dispatching(namespace: str, name: str, like: Callable[..., Any] | None) -> Callable[..., Any]:
    """A function that calls the operator, with the name, signature and docstring of `like`."""
    operators = getattr(torch.ops, namespace)

    def call(*args: Any, **kwargs: Any) -> Any:
        return getattr(operators, name)(*args, **kwargs)

    return _dressed(call, name, like)


def _dressed(function: Any, name: str, like: Callable[..., Any] | None) -> Callable[..., Any]:
    # torch.compile limits the recompilations of each code object, so each operator gets its own.
    function.__code__ = function.__code__.replace(co_name=name)
    function.__name__ = function.__qualname__ = name
    return functools.wraps(like)(function) if like else function


def publish(package: str, targets: dict[str, str]) -> None:
    """Export the operators of an imported folder. `targets` gives a function's other name."""
    module = sys.modules[package]
    operators = operators_of(package)
    for operator in operators:
        own = _own_function(operator, module, targets.get(operator.name))
        if own and not any(own is kernel for kernel in operator.kernels):
            public = own
        else:
            public = _in_place_of_kernel(operator, own)
        aliases = {name for name, value in vars(module).items() if own and value is own}
        for name in {operator.name, *aliases}:
            setattr(module, name, public)
            if not name.startswith("_"):
                _export(package, operator.namespace, name, public, operator.packet)
    # A folder may register its operator under another name, and wrap it in a function of its own.
    name = package.rpartition(".")[2]
    function = getattr(module, name, None)
    is_taken = name in _registry.operators or name in vars(sys.modules[_OPS])
    if operators and inspect.isfunction(function) and not is_taken:
        _export(package, operators[0].namespace, name, function, function)


def _export(package: str, namespace: str, name: str, function: Any, entry: Any) -> None:
    """A top package gets `entry`. Its `ops`, and the folder's category there, get `function`."""
    tops, others = ({_TOP}, {_OPS}) if namespace == NAMESPACE else (set(), set())
    if place_of(package):
        category = package.rpartition(".")[0]
        root = category.rpartition(".")[0]
        tops |= {root.partition(".")[0]} - {_TOP}
        others |= {root, category}
        if namespace == NAMESPACE:
            others.add(f"{_OPS}.{category.rpartition('.')[2]}")
    for top in tops:
        setattr(sys.modules[top], name, entry)
    for other in others:
        with suppress(ModuleNotFoundError):  # A vendor may have a category that we lack.
            setattr(sys.modules.get(other) or importlib.import_module(other), name, function)


def retract(name: str) -> None:
    for module in (_TOP, _OPS):
        vars(sys.modules[module]).pop(name, None)


def operators_of(package: str) -> list[Operator]:
    everything = _registry.operators.values()
    return [operator for operator in everything if f"{operator.module}.".startswith(f"{package}.")]


def torch_op(name: str) -> Any:
    """For a name that discovery has not exported, such as an operator that a script defines."""
    return _defined(_TOP, name).packet


def function(name: str) -> Callable[..., Any]:
    return dispatching(NAMESPACE, _defined(_OPS, name).name, None)


def _defined(module: str, name: str) -> Operator:
    operator = _registry.operators.get(name)
    if operator and operator.namespace == NAMESPACE:
        return operator
    why = _why_missing(name)
    raise AttributeError(f"module {module!r} has no attribute {name!r}{': ' if why else ''}{why}")


def _why_missing(name: str) -> str:
    if name.startswith("_"):
        return ""
    if name in _registry.operators and _registry.operators[name].namespace != NAMESPACE:
        return f"it is torch_npu.{name}"
    return failures.get(name) or _catalogue.how_to_get(name)


class MissingOperatorFinder:
    """`from cann_ops_nn import x` drops an AttributeError's message, then looks for a module."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        package, _, operator = name.rpartition(".")
        if package in (_TOP, _OPS) and (why := _why_missing(operator)):
            raise ImportError(f"cannot import name {operator!r} from {package!r}: {why}")


def _own_function(operator: Operator, package: object, target: str | None) -> Any:
    for module in (package, sys.modules.get(operator.module)):
        for name in (target or operator.name, operator.name):
            if callable(found := getattr(module, name, None)):
                return found
    return None


def _in_place_of_kernel(operator: Operator, kernel: Any) -> Callable[..., Any]:
    """Calling a raw kernel would skip autograd. Keep its parameters, but use the dispatcher."""
    call = dispatching(operator.namespace, operator.name, kernel)
    if not inspect.isfunction(kernel) or len(operator.overloads) > 1:
        return call
    arguments = operator.overload(operator.overloads[0])._schema.arguments
    parameters = inspect.signature(kernel).parameters
    if len(parameters) != len(arguments) or inspect.getfullargspec(kernel)[1:3] != (None, None):
        return call
    renamed = {name: argument.name for name, argument in zip(parameters, arguments)}
    defaults = {
        renamed[name]: parameter.default
        for name, parameter in parameters.items()
        if parameter.default is not parameter.empty
    }
    names = list(renamed.values())

    def adapted(*args: Any, **kwargs: Any) -> Any:
        given = dict(zip(names, args))
        keywords = {renamed.get(name, name): value for name, value in kwargs.items()}
        if len(args) > len(names) or any(name in given for name in keywords):
            raise TypeError(f"{operator.name}() got too many arguments, or one of them twice")
        return call(**{**defaults, **given, **keywords})

    return _dressed(adapted, operator.name, kernel)
