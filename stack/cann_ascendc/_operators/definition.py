"""An OpDef, as the host library describes it."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Port:
    """An input or an output."""

    name: str
    is_optional: bool
    is_list: bool
    form: str  # How an aclnn function takes it: "tensor", "scalar", "scalar_list" or "array".
    # Entry i of every port's lists is one allowed combination, a column.
    types: list[int]
    formats: list[int]
    host_reads_values: bool
    shape_reads_values: bool
    kernel_decides_shape: bool


@dataclass(frozen=True)
class Attribute:
    name: str
    type: str  # As a torch schema spells it.
    is_optional: bool
    default: Any  # None if it has none.


@dataclass(frozen=True)
class TilingField:
    name: str
    type: str | TilingStruct
    count: int  # 0 unless it is an array.


@dataclass(frozen=True)
class TilingStruct:
    name: str
    fields: list[TilingField]

    @classmethod
    def of(cls, described: dict[str, Any]) -> TilingStruct:
        fields = []
        for field in described["fields"]:
            kind = field["type"] if isinstance(field["type"], str) else cls.of(field["type"])
            fields.append(TilingField(field["name"], kind, field["count"]))
        return cls(described["name"], fields)


@dataclass(frozen=True)
class Definition:
    type: str
    snake_name: str
    inputs: list[Port]
    attributes: list[Attribute]
    outputs: list[Port]
    chips: list[str]
    kernel_file: str  # These two are empty unless ExtendCfgInfo gives them.
    kernel_function: str
    tiling_structs: dict[str, TilingStruct]  # By tiling key. The default has an empty one.

    @classmethod
    def parse(cls, text: bytes, folder_name: str) -> Definition:
        fields = json.loads(text.decode(errors="replace"))
        structs = fields["tiling_structs"]
        parts = {
            "snake_name": _snake_name(fields["type"], folder_name),
            "inputs": [Port(**port) for port in fields["inputs"]],
            "attributes": [Attribute(**attribute) for attribute in fields["attributes"]],
            "outputs": [Port(**port) for port in fields["outputs"]],
            "tiling_structs": {key: TilingStruct.of(struct) for key, struct in structs.items()},
        }
        return cls(**{**fields, **parts})

    @property
    def overwritten(self) -> set[str]:
        """The inputs that an output has the name of, and so writes in place."""
        return {port.name for port in self.inputs} & {port.name for port in self.outputs}

    @property
    def new_outputs(self) -> list[Port]:
        return [port for port in self.outputs if port.name not in self.overwritten]


def _snake_name(camel: str, folder_name: str) -> str:
    """The folder's name settles where the words of a type such as `Conv2D` end."""
    if re.fullmatch(r"[a-z]\w*", folder_name) and folder_name.replace("_", "") == camel.lower():
        return folder_name
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", camel).lower()
