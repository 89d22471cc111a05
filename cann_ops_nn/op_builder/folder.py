"""`Folder`: defines the operators of a folder, with their Meta kernels and gradients."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar, cast

from cann_toolkit._folders import place_of

from .. import _autograd, _bridge, _exports, _functionalization, _platform, _registry, _rehearsal
from .builder import OpBuilder
from .meta import _naming_errors

Function = TypeVar("Function", bound=Callable[..., Any])


class Folder(OpBuilder):
    """The operators of one folder, which share its wrapper, `csrc/<folder>.cpp`.

    `module` is the `__name__` of one of its modules. A folder of `stack/npu_ops` stands in for
    torch_npu: it uses the `npu` namespace, and defines nothing beside a real torch_npu.
    """

    _uses_python = False

    def __init__(self, module: str) -> None:
        place = place_of(module)
        if place is None:
            raise ValueError(
                f"Folder: module is {module!r}, but must be the __name__ of a module in an "
                "operator folder's torch_extension/. Elsewhere, use OpBuilder"
            )
        super().__init__(place.name)
        self._module_name = module
        self._initialized = True
        self._namespace = place.namespace
        self._stands_down = _platform.stands_down(place.namespace)
        self._declared: set[str] = set()  # Even those that a vendor or torch_npu defines instead.
        self._schemas: dict[str, str] = {}

    def operator(self, *schemas: str) -> Callable[[Function], Function]:
        """Define an operator's overloads with the decorated function as their Meta kernel.

        Returns the public function, which has that one's signature and docstring.
        """

        def decorate(meta: Function) -> Function:
            for operator, overload in self._define_all(schemas):
                kernel = _rehearsal.before(operator, overload, _naming_errors(operator.name, meta))
                operator.library.impl(overload, kernel, "Meta")
            return self._public(schemas[0], meta)

        return decorate

    def composition(self, *schemas: str) -> Callable[[Function], Function]:
        """Define an operator that only calls others, and so has no wrapper.

        The decorated function is its kernel for the device, and for Meta too.
        """

        def decorate(function: Function) -> Function:
            for operator, overload in self._define_all(schemas):
                operator.builder = None
                for key in "Meta", "PrivateUse1":
                    operator.library.impl(overload, _naming_errors(operator.name, function), key)
            return self._public(schemas[0], function)

        return decorate

    def _define_all(self, schemas: Sequence[str]) -> Iterator[tuple[_registry.Operator, str]]:
        """Those that neither a vendor nor a real torch_npu defines instead."""
        for schema in schemas:
            overload = _registry.overload_name(schema)
            self._declared.add(overload)
            namespace = self._namespace_of(schema)
            bare = schema.removeprefix(f"{namespace}::")  # torch would name it twice.
            if not self._stands_down and self._define(bare, namespace):
                self._schemas[overload] = schema
                yield _registry.operators[_registry.operator_name(schema)], overload

    def _namespace_of(self, schema: str) -> str:
        """torch_npu has a second namespace, which a schema names as in `atb::f(...)`."""
        named, _, _ = schema.partition("(")[0].rpartition("::")
        return named or self._namespace

    def _public(self, schema: str, like: Function) -> Function:
        name = _registry.operator_name(schema)
        return cast(Function, _exports.dispatching(self._namespace_of(schema), name, like))

    def backward(
        self, overload: str, results: Sequence[str] = (), refuse: _autograd.Refusal | None = None
    ) -> Callable[[Function], Function]:
        """Give an operator a gradient; `_autograd.Formula` describes the decorated function."""
        if overload not in self._declared:
            raise ValueError(
                f"Folder.backward: overload is {overload!r}, but {self.name} has so far defined "
                f"only {sorted(self._declared)}"
            )

        def decorate(formula: Function) -> Function:
            if overload in self._schemas:
                operator = _registry.operators[_registry.operator_name(overload)]
                gradient = _autograd.Formula(operator.overload(overload), formula, results, refuse)
                operator.library.impl(overload, gradient.kernel, "Autograd", with_keyset=True)
                if _bridge.load_with_device():
                    operator.gates.append(
                        _bridge.register_gate(f"{operator.namespace}::{overload}")
                    )
            return formula

        return decorate

    def returns_argument(self, name: str, *arguments: str) -> None:
        """Let torch.compile trace an operator whose first results are these `Tensor(a!)`."""
        if name in self._schemas:
            operator = _registry.operators[name]
            _functionalization.trace_through_twin(operator, self._schemas[name], arguments)

    def sources(self) -> list[str]:
        return [self.resolve_source(f"{self.name}.cpp")]

    def schema(self) -> list[str]:
        return list(self._schemas.values())

    def register_meta(self) -> None:
        """`operator` has done so."""
