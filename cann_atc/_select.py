"""Stage 3: chooses the unit that runs each node."""

from __future__ import annotations

import math

from ._graph import Graph, Node
from ._log import Log

_TILE = 16
_ALWAYS_CUBE = ("Convolution", "QuantMatMul", "MultiHeadAttention")


def select(graph: Graph, log: Log) -> None:
    for node in graph.walk():
        detail = ""
        if node.op == "MatMul":
            m, n, k = sizes = _sizes(node)
            fills_tiles = all(size is None or size >= _TILE for size in sizes)
            node.attributes["unit"] = "cube" if fills_tiles and (k or 0) % _TILE == 0 else "vector"
            detail = f", M={m} N={n} K={k}".replace("None", "?")
        log.info(f"[GE] Select: {node.name} ({node.type}{detail}) runs on {unit_of(node).title()}")


def unit_of(node: Node) -> str:
    return node.attributes.get("unit", "cube" if node.op in _ALWAYS_CUBE else "vector")


def _sizes(node: Node) -> list[int | None]:
    """M, N and K. One that is not known before the model runs is None, and counts as large."""
    a, b = (("", "") if value.shape is None else value.shape for value in node.inputs[:2])
    k, n = (b[-1], 1) if len(b) == 1 else b[-2:]
    if node.attributes.get("transpose_b"):
        k, n = n, k
    rows = a[:-1] if len(b) <= 2 else a[-2:-1]  # With one matrix, a batch is just more rows.
    m = "" if str in map(type, rows) else math.prod(rows)
    return [size if isinstance(size, int) else None for size in (m, n, k)]
