"""The nodes whose precision the user has set apart from the mode's."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..graph import Node
from .modes import Storage

_WIDEST_FIRST = (Storage.WIDE, Storage.OWN, Storage.FOLLOW, Storage.NARROW)


class Choice(NamedTuple):
    reads: Storage
    writes: Storage
    narrow: Any = None  # What NARROW means, if not the mode's type.


KEPT = Choice(Storage.OWN, Storage.OWN)


@dataclass
class Choices:
    by_name: dict[str, Choice] = field(default_factory=dict)
    by_type: dict[str, Choice] = field(default_factory=dict)  # ONNX's, in lower case.

    def of(self, node: Node) -> Choice | None:
        """A name beats a type. Of those for the parts of a fused node, the widest wins."""
        named = [self.by_name[name] for name, _ in node.parts if name in self.by_name]
        found = named or [self.by_type[op] for op in _types_in(node) if op in self.by_type]
        if not found:
            return None
        reads, writes, narrow = zip(*found)
        return Choice(
            widest(reads), widest(writes), min(filter(None, narrow), key=str, default=None)
        )


@dataclass
class Exceptions:
    customised: Choices = field(default_factory=Choices)
    kept: Choices = field(default_factory=Choices)
    # Edits to a mixed mode's lists of types. Black keeps the model's types, and white is narrowed.
    black: set[str] = field(default_factory=set)
    white: set[str] = field(default_factory=set)
    not_black: set[str] = field(default_factory=set)
    not_white: set[str] = field(default_factory=set)

    def of(self, node: Node) -> Choice | None:
        return self.customised.of(node) or self.kept.of(node)

    def edited(self, node: Node, usual: Storage) -> Storage:
        """What a mixed mode does with a node, given what its own lists would do."""
        types = _types_in(node)
        if types & self.black:
            return Storage.OWN
        if types & self.white:
            return Storage.NARROW
        removed = {Storage.OWN: self.not_black, Storage.NARROW: self.not_white}.get(usual, set())
        return Storage.FOLLOW if types & removed else usual


def widest(storages: Iterable[Storage]) -> Storage:
    return min(storages, key=_WIDEST_FIRST.index)


def _types_in(node: Node) -> set[str]:
    return {op.lower() for _, op in node.parts}
