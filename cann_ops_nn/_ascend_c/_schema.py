"""The torch schemas of an OpDef."""

from __future__ import annotations

import json
import math

from cann_ascendc._operators.definition import Attribute, Definition, Port


def schemas(definition: Definition) -> dict[str, str]:
    """By overload: "" allocates the outputs, and ".out" takes them by keyword."""
    inputs = _inputs(definition)
    attributes = list(map(_attribute, definition.attributes))
    results = ", ".join("Tensor[]" if port.is_list else "Tensor" for port in definition.new_outputs)
    overloads = {"": (attributes, results)}
    if definition.new_outputs:
        outputs = [
            _tensor(port, f"o{index}!") + ("=None" if port.is_optional else "")
            for index, port in enumerate(definition.new_outputs)
        ]
        overloads[".out"] = ([*attributes, *outputs], "")
    return {
        overload: f"{definition.snake_name}{overload}"
        f"({', '.join([*inputs, '*', *keywords] if keywords else inputs)}) -> ({returned})"
        for overload, (keywords, returned) in overloads.items()
    }


def _inputs(definition: Definition) -> list[str]:
    """An optional input may be None. It may be left out only if no required one follows."""
    inputs = []
    for index, port in enumerate(definition.inputs):
        alias = f"i{index}!" if port.name in definition.overwritten else ""
        has_default = all(later.is_optional for later in definition.inputs[index:])
        inputs.append(_tensor(port, alias) + ("=None" if has_default else ""))
    return inputs


def _tensor(port: Port, alias: str) -> str:
    suffix = "[]" if port.is_list else "?" if port.is_optional else ""
    return f"Tensor{f'({alias})' if alias else ''}{suffix} {port.name}"


def _attribute(attribute: Attribute) -> str:
    """None stands for a default that a schema cannot spell. The host library then supplies it."""
    if attribute.default is None and not attribute.is_optional:
        return f"{attribute.type} {attribute.name}"
    if (default := _spelled(attribute.default)) is None:
        return f"{attribute.type}? {attribute.name}=None"
    return f"{attribute.type} {attribute.name}={default}"


def _spelled(value: object) -> str | None:
    if isinstance(value, list):
        items = list(map(_spelled, value))
        return None if None in items else f"[{', '.join(map(str, items))}]"
    if isinstance(value, str):
        return json.dumps(value) if value.isascii() and value.isprintable() else None
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return None
    return repr(value)
