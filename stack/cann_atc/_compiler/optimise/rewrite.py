"""Runs a rule once over a graph, and helps it to match.

A rule looks back from one node and returns a value to use in place of its output. It changes no
other node, so a match is right even if its parts have other readers. Dead nodes go afterwards.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, Optional

from ..building.builder import Session
from ..graph import Graph, Node, Value
from ..lowerer import Lowerer
from ..steps import scalar_beside


class Rewriter(Lowerer):
    def __init__(self, session: Session, uses: Counter[Value]) -> None:
        super().__init__(session)
        self.uses = uses

    def sole(self, value: Value | None, *ops: str) -> Any:
        """As `made_by`, if nothing else reads the value."""
        return made_by(value, *ops) if value and self.uses[value] <= 1 else None

    def extend(self, node: Node, inputs: list[Any], like: Value, /, **attributes: Any) -> Value:
        """A copy of `node` that does more."""
        self.name = node.name
        merged = {**node.attributes, **attributes}
        return self.kernel(node.op, inputs, like.dtype, like.shape, **merged)


Rule = Callable[[Rewriter, Node], Optional[Value]]


def made_by(value: Value | None, *ops: str) -> Any:
    """The node whose only output the value is, if its operator is one of `ops`."""
    node = value.producer if value else None
    return node if node and node.op in ops and len(node.outputs) == 1 else None


def either_order(node: Node) -> Iterator[tuple[Value, Value]]:
    yield node.inputs[0], node.inputs[1]
    yield node.inputs[1], node.inputs[0]


def with_scalar(value: Value, op: str) -> tuple[Value, float] | None:
    """x and c, if the value is x + c or x * c. Division counts as multiplication."""
    if node := made_by(value, op):
        for x, other in either_order(node):
            if (number := scalar_beside(other, x)) is not None:
                return x, number
    node = made_by(value, "Div") if op == "Mul" else None
    if node and (number := scalar_beside(node.inputs[1], node.inputs[0])):
        return node.inputs[0], 1 / number
    return None


def same_shape(a: Value, b: Value) -> bool:
    return a.shape is not None and a.shape == b.shape


def rewrite(graph: Graph, session: Session, rule: Callable[[Rewriter, Node], Any]) -> int:
    """Returns the number of nodes replaced."""
    uses = graph.uses()
    replaced: dict[Value, Value] = {}
    successors: list[tuple[Node, list[Node]]] = []

    def visit(graph: Graph) -> int:
        rewriter, count = Rewriter(session, uses), 0
        for node in graph.nodes:
            node.inputs = [replaced.get(value, value) for value in node.inputs]
            count += sum(map(visit, node.subgraphs()))
            rewriter.name = node.name
            first = len(rewriter.nodes)
            result = rule(rewriter, node)
            if result is None:
                rewriter.nodes.append(node)
                continue
            count += 1
            successors.append((node, rewriter.nodes[first:]))
            for new, old in zip([result] if isinstance(result, Value) else result, node.outputs):
                rewriter.stand_in(new, old)
                replaced[old] = new
                uses[new] += uses[old]
        graph.nodes = rewriter.nodes
        graph.outputs = [replaced.get(value, value) for value in graph.outputs]
        return count

    count = visit(graph)
    if count:
        graph.remove_dead_nodes()
        _hand_down_parts(successors, set(graph.walk()))
    return count


def _hand_down_parts(successors: list[tuple[Node, list[Node]]], live: set[Node]) -> None:
    """New nodes stand for the one that they replace, and for those before it that went with it."""
    counted = set(live)
    for old, new in successors:
        pending, parts = [old], set(old.parts)
        while pending:
            for source in {value.producer for value in pending.pop().inputs if value} - counted:
                if source:
                    counted.add(source)
                    pending.append(source)
                    parts |= source.parts
        for node in new:
            node.parts |= parts | {(node.name, node.op)}
