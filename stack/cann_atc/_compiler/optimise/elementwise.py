"""Turns element-wise nodes into programs for the Vector unit, and joins chains of those."""

from __future__ import annotations

from collections import Counter
from typing import Any

from ..._dtypes import KERNEL_FLOATS
from ..graph import Graph, Node, Value
from ..steps import WIDEN, Step, as_step
from .rewrite import same_shape

_MOST_INPUTS, _MOST_REGISTERS = 16, 64
_Chain = dict[Value, Step]  # In order, by result.


def to_programs(graph: Graph, join: bool) -> int:
    """Returns the number of nodes that were joined to another."""
    readers = Counter(value for node in graph.nodes for value in set(node.reads()))
    readers.update(graph.outputs)
    chains: dict[Value, _Chain] = {}
    joined: set[Value] = set()
    count = 0
    for node in graph.nodes:
        count += sum(to_programs(inner, join) for inner in node.subgraphs())
        if step := as_step(node):
            chain = {node.output: step}
            while join and (value := _joinable(chain, node.output, chains, readers)):
                earlier = chains.pop(value)
                readers.subtract(set(_inputs(earlier)) & set(_inputs(chain)))
                chain = {**earlier, **chain}
                joined.add(value)
            chains[node.output] = chain
        elif node.op == "Cast" and {node.inputs[0].dtype, node.output.dtype} <= KERNEL_FLOATS:
            node.op, node.attributes = "Elementwise", {"program": []}
    graph.nodes = [node for node in graph.nodes if node.output not in joined]
    for node in graph.nodes:
        if node.output in chains:
            steps = filter(None, (value.producer for value in chains[node.output]))
            node.parts = node.parts.union(*(step.parts for step in steps))
            _assemble(node, chains[node.output])
    return count + len(joined)


def _inputs(chain: _Chain) -> list[Value]:
    operands = (value for step in chain.values() for value in step.operands)
    return list(dict.fromkeys(value for value in operands if value not in chain))


def _joinable(
    chain: _Chain, result: Value, chains: dict[Value, _Chain], readers: Counter[Value]
) -> Value | None:
    for value in _inputs(chain):
        # One that is broadcast would be computed again for every copy.
        if value in chains and readers[value] == 1 and same_shape(value, result):
            both = {**chains[value], **chain}
            inputs = len(_inputs(both))
            if inputs <= _MOST_INPUTS and inputs + len(both) <= _MOST_REGISTERS:
                return value
    return None


def _assemble(node: Node, chain: _Chain) -> None:
    node.op, node.inputs = "Elementwise", _inputs(chain)
    registers = {value: index for index, value in enumerate(node.inputs)}
    program: list[list[Any]] = []
    origins = []
    for result, step in chain.items():
        operands = [registers[value] for value in step.operands]
        if step.name == WIDEN:
            registers[result] = operands[0]
        else:
            registers[result] = len(node.inputs) + len(program)
            program.append([step.name, *operands, *step.parameters])
            origins.append(result.origin)
    node.attributes = {"program": program, "unstored": origins}
