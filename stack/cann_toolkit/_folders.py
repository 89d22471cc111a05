"""Finds operator folders, and reads what they define without running them."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

EXPERIMENTAL = "experimental"
NPU_OPS = "stack/npu_ops"  # torch_npu's operators.
# A package keeps its operator folders under these roots, each of which gives a torch namespace.
NAMESPACES = {"ops": "cann_ops_nn", "npu_ops": "npu"}
# The roots of a source tree, each with the root that its folders get in a package.
_TREE_ROOTS = {"": "ops", NPU_OPS: "npu_ops", EXPERIMENTAL: "ops"}
NOT_CATEGORIES = {"build", "build_out", "dist", "stack", "tests", "tools", EXPERIMENTAL}
_SCHEMA = re.compile(r"\s*(?:\w+::)?(\w+)(?:\.\w+)?\((?:\s*\)|.*\bTensor\b.*\))\s*->", re.DOTALL)


@dataclass(frozen=True)
class OperatorFolder:
    category: str
    name: str
    path: Path
    python: Path  # Its Python package: torch_extension/ in a source tree.
    root: str  # A key of NAMESPACES.
    experimental: bool = False

    @property
    def stands_in_for_torch_npu(self) -> bool:
        return self.root == _TREE_ROOTS[NPU_OPS]

    def module_in(self, package: str) -> str:
        return f"{package}.{self.root}.{self.category}.{self.name}"

    def operators(self) -> list[str]:
        """The names in its schema strings or, if those are computed, in `super().__init__`."""
        modules = sorted(self.python.glob("*.py"))
        nodes = [node for path in modules for node in ast.walk(_parse(path))]
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        pieces = {part for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values}
        constants, skipped = _constants(nodes), docstrings | pieces
        schemas = [_SCHEMA.match(_text(node, constants)) for node in nodes if node not in skipped]
        names = [schema[1] for schema in schemas if schema]
        names = names or [name for name in map(_builder_name, nodes) if name]
        return list(dict.fromkeys(names or ([self.name] if modules else [])))


class Place(NamedTuple):
    namespace: str
    name: str


def place_of(module: str) -> Place | None:
    """The folder of a module named `<package>.<root>.<category>.<folder>`, or of one inside it."""
    parts = module.split(".")
    if len(parts) < 4 or parts[1] not in NAMESPACES:
        return None
    return Place(NAMESPACES[parts[1]], parts[3])


def find_folders(tree: Path) -> list[OperatorFolder]:
    """Every `<category>/<op>/` of a source tree, also under `experimental/` and NPU_OPS."""
    return [
        OperatorFolder(
            category.name, path.name, path, path / "torch_extension", root, top == EXPERIMENTAL
        )
        for top, root in _TREE_ROOTS.items()
        for category in subfolders(tree / top)
        if category.name not in NOT_CATEGORIES
        for path in subfolders(category)
        if any((path / "torch_extension").glob("*.py")) or any((path / "op_api").glob("*.cpp"))
    ]


def subfolders(path: Path) -> list[Path]:
    return [child for child in sorted(path.glob("[!._]*")) if child.is_dir()]


def is_backward(name: str) -> bool:
    """For an operator's name or a symbol's."""
    return bool(re.search(r"_(backward|grad)(_|$)|(Backward|Grad)(?![a-z])", name))


def symbols_of(operator: str, operators: list[str], symbols: list[str]) -> list[str]:
    """An operator's share of its folder's symbols: those of its direction, forward or backward."""
    one_way = len(set(map(is_backward, operators))) == 1
    return [name for name in symbols if one_way or is_backward(name) == is_backward(operator)]


def _parse(path: Path) -> ast.AST:
    return ast.parse(path.read_bytes(), str(path))


def _text(node: ast.AST, constants: Mapping[str, str]) -> str:
    if isinstance(node, ast.JoinedStr):  # A part that is not a constant may hold tensors.
        return "".join(_text(part, constants) or "<Tensor>" for part in node.values)
    if isinstance(node, ast.FormattedValue):
        return constants.get(getattr(node.value, "id", ""), "")
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _constants(nodes: list[ast.AST]) -> dict[str, str]:
    """The names that are given a plain string."""
    return {
        target.id: _text(node.value, {})
        for node in nodes
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant)
        for target in node.targets
        if isinstance(target, ast.Name)
    }


def _builder_name(node: ast.AST) -> str:
    if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "__init__" and node.args:
        return _text(node.args[0], {}) if isinstance(node.args[0], ast.Constant) else ""
    return ""
