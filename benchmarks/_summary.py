"""The speed page's summaries: one line for each kind of work, and every loss."""

from __future__ import annotations

import statistics
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from benchmarks._figures import Row, markdown_table, rows_of, speed_up
from benchmarks._tables import watch_cost

_BOTH = "The faster of ONNX Runtime and OpenVINO"


class Kind(NamedTuple):
    name: str
    peer: str
    table: str
    precision: str | None = None
    is_held_out: bool = False

    def among(self, rows: Sequence[Row]) -> list[Row]:
        return [
            row
            for row in rows_of(rows, self.table)
            if row.get("precision") == self.precision
            and row.get("is_held_out", False) == self.is_held_out
        ]


HEADLINES = (
    Kind("Fused operators", "The faster of eager torch and `torch.compile`", "operators"),
    Kind("Models in float32", _BOTH, "models", "float32"),
    Kind("Models in float16, the default", "The same, in float32", "models", "float16"),
    Kind("Models in bfloat16", "The same, with OpenVINO in bfloat16", "models", "bfloat16"),
    Kind("Models in int8", _BOTH, "models", "int8"),
    Kind("Held-out models in float32", _BOTH, "models", "float32", is_held_out=True),
)
KINDS = (
    *HEADLINES,
    Kind("Held-out models in float16", "The same, in float32", "models", "float16", True),
    Kind(
        "Held-out models in bfloat16",
        "The same, with OpenVINO in bfloat16",
        "models",
        "bfloat16",
        True,
    ),
    Kind("Single ONNX nodes", "ONNX Runtime", "nodes"),
    Kind("`cann-onnx inspect`", "`onnx.load`", "inspect"),
    Kind("`cann-onnx import-mlir`", "`iree-import-onnx`", "import"),
)


def table(rows: Sequence[Row], kinds: Sequence[Kind] = KINDS) -> str:
    cells = []
    for kind in kinds:
        if not (ratios := sorted(speed_up(row["turns"]) for row in kind.among(rows))):
            continue
        cells.append(
            {
                "Work": kind.name,
                "Against": kind.peer,
                "Median speed-up": f"{statistics.median(each.value for each in ratios):.2f}x",
                "Worst": str(ratios[0]),
                "Best": str(ratios[-1]),
                "Losses": f"{sum(each.is_loss for each in ratios)} of {len(ratios)}",
            }
        )
    return markdown_table(cells, text_columns=2)


def losses(rows: Sequence[Row]) -> str:
    items = []
    for kind in KINDS:
        ratios = sorted((speed_up(row["turns"]), row["label"]) for row in kind.among(rows))
        suffix = f", {kind.precision}"  # The kind's name says it.
        lost = [f"{label.removesuffix(suffix)} ({each})" for each, label in ratios if each.is_loss]
        if lost:
            item = f"- {kind.name}: {'; '.join(lost)}."
            items.append(textwrap.fill(item, 110, subsequent_indent="  ", break_on_hyphens=False))
    return "\n".join(["The losses, worst first:", "", *items]) if items else "No row is a loss."


def watch(rows: Sequence[Row]) -> str:
    costs = {row["label"]: watch_cost(row["loads"]) for row in rows_of(rows, "watch")}
    worst = max(costs, key=costs.__getitem__)
    return (
        f"The overflow watch changes a model's time by {statistics.median(costs.values()):+.1%} "
        f"at the median, and by {costs[worst]:+.1%} at worst ({worst})."
    )
