"""Stage 4: gives each tensor an offset in one arena, reusing memory by lifetime and in place."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from ..._dtypes import FLOAT32
from ..._om import aligned
from ..graph import Graph, Node, Value
from .occupancy import Occupancy, Spans

_VIEWS = frozenset({"Reshape", "Flatten", "Squeeze", "Unsqueeze", "Identity"})
_MOST_RUNS = 256  # Past this many to look between, a block goes on top, so planning stays linear.


@dataclass(eq=False)
class _Block:
    """The memory of a tensor, its views, and those that overwrite it."""

    size: int
    first: int
    last: int
    values: list[Value] = field(default_factory=list)


@dataclass(frozen=True)
class Plan:
    offsets: dict[Value, int]
    size: int
    live_peak: int  # The most bytes that are live at once: no plan is smaller.

    def lines(self) -> Iterator[str]:
        """The log of GE_MEMORY_PLANNING_LOG."""
        total, touched = 0, Spans()
        for value, offset in self.offsets.items():
            size = _bytes(value)
            reused = touched.overlaps(offset, offset + size)
            touched.add(offset, offset + size)
            total += size
            note = " (reused)" if reused else ""
            yield f"Tensor: {value.name}, Size: {_megabytes(size)}, Offset: {offset}{note}"
        yield f"Total memory: {_megabytes(total)}"
        yield f"Peak memory: {_megabytes(self.size)}"


def _megabytes(size: int) -> str:
    digits = f"{size / 2**20:.{2 if size >= 2**17 else 6}f}".rstrip("0")
    return f"{digits}{'0' * digits.endswith('.')}MB"


def _bytes(value: Value) -> int:
    return (value.size or 0) * value.dtype.itemsize


# No one order is best for every graph.
_ORDERS: list[Callable[[_Block], tuple[int, ...]]] = [
    lambda block: (-block.size, block.first),
    lambda block: (-block.size, -block.last),
    lambda block: (-block.size * (block.last - block.first + 1), block.first),
    lambda block: (block.first, -block.size),
]


def plan(graph: Graph, reuse: bool = True) -> Plan:
    blocks = _blocks(graph, reuse)
    changes = [0] * (len(graph.nodes) + 2)
    for block in blocks:
        changes[block.first] += block.size
        changes[block.last + 1] -= block.size
    peak = max(itertools.accumulate(changes))
    if reuse:
        best = _place(sorted(blocks, key=_ORDERS[0]))
        for order in _ORDERS[1:]:
            if _extent(best) > peak:
                best = min(best, _place(sorted(blocks, key=order)), key=_extent)
    else:
        best = dict(zip(blocks, itertools.accumulate((b.size for b in blocks), initial=0)))
    offsets = {value: best[block] for block in blocks for value in block.values}
    in_order = (value for node in graph.nodes for value in node.outputs if value in offsets)
    return Plan({value: offsets[value] for value in in_order}, _extent(best), peak)


def _extent(offsets: dict[_Block, int]) -> int:
    return max((offset + block.size for block, offset in offsets.items()), default=0)


def _blocks(graph: Graph, reuse: bool) -> list[_Block]:
    last = {value: step for step, node in enumerate(graph.nodes) for value in node.reads()}
    for step, (maker, node) in enumerate(zip(graph.nodes, graph.nodes[1:]), 1):
        if _may_run_together(maker, node):
            last[maker.inputs[0]] = max(last[maker.inputs[0]], step)
    returned = set(graph.outputs)
    homes: dict[Value, _Block] = {}
    for step, node in enumerate(graph.nodes):
        for value in node.outputs:
            if value is None or value in returned or not _bytes(value):
                continue
            block = _shared(node, step, homes) if reuse and value is node.output else None
            block = homes[value] = block or _Block(aligned(_bytes(value)), step, step)
            block.last = max(block.last, last.get(value, step))
            block.values.append(value)
    return list(dict.fromkeys(homes.values()))


def _may_run_together(maker: Node, node: Node) -> bool:
    """A depthwise convolution may do the work of the one before it, if that one's image lasts."""
    return (
        maker.op == node.op == "Convolution"
        and node.inputs[0] is maker.output
        and maker.output.dtype == FLOAT32
        and maker.attributes.get("group", 1) == 1 < node.attributes.get("group", 1)
    )


def _shared(node: Node, step: int, homes: dict[Value, _Block]) -> _Block | None:
    """The block of an input that the node's result can take."""
    result = node.output
    if node.op in _VIEWS:
        return homes.get(node.inputs[0])
    if node.op == "Elementwise":
        candidates = node.inputs
    elif node.op in ("LayerNormalization", "RmsNorm", "Softmax"):
        candidates = node.inputs[:1]
    elif node.op in ("Convolution", "MatMul"):
        candidates = node.inputs[3:4]  # The residual.
    else:
        return None
    for value in candidates:
        block = homes.get(value)
        if block and block.last == step and value.shape == result.shape:
            is_read_once = sum(homes.get(other) is block for other in node.inputs) == 1
            if is_read_once and value.dtype.itemsize == result.dtype.itemsize:
                return block
    return None


def _place(blocks: list[_Block]) -> dict[_Block, int]:
    """Puts each block in the tightest gap between those that are live with it."""
    offsets: dict[_Block, int] = {}
    occupancy = Occupancy(max((block.last for block in blocks), default=0))
    for block in blocks:
        taken = occupancy.taken(block.first, block.last)
        if sum(len(spans.edges) for spans in taken) > 2 * _MOST_RUNS:
            offset = max(spans.edges[-1] for spans in taken)
        else:
            offset = _tightest_gap(sorted(itertools.chain(*taken)), block.size)
        offsets[block] = offset
        occupancy.take(block.first, block.last, offset, offset + block.size)
    return offsets


def _tightest_gap(taken: list[tuple[int, int]], size: int) -> int:
    gaps, end = [], 0
    for start, stop in taken:
        if start - end >= size:
            gaps.append((start - end, end))
        end = max(end, stop)
    return min(gaps)[1] if gaps else end
