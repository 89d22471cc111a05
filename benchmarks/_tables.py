"""The tables of the speed page, from the rows that the benchmarks yield."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from benchmarks._figures import (
    OURS,
    Row,
    fastest_peer,
    format_seconds,
    markdown_table,
    peaks,
    rows_of,
    speed_up,
)

Cells = dict[str, str]


def _least(row: Row, contender: str) -> str:
    return format_seconds(min(row["turns"][contender]))


def _megabytes(byte_count: int) -> str:
    return f"{byte_count / 1e6:.0f} MB"


def _ratio(row: Row) -> Cells:
    ratio = speed_up(row["turns"])
    return {"Speed-up": f"**{ratio}**" if ratio.is_loss else str(ratio), "Spread": ratio.spread}


def _times(row: Row) -> Cells:
    return {name[0].upper() + name[1:]: _least(row, name) for name in row["turns"]}


def _operator(row: Row) -> Cells:
    peer = fastest_peer(row["turns"])
    default = row["default_malloc"]
    return {
        "Work, first input": row["label"],
        **_ratio(row),
        "Ours": _least(row, OURS),
        "Faster peer": f"{_least(row, peer)}, {peer}",
        "Copies": "" if row["is_product"] else f"{min(row['turns'][OURS]) / row['copy']:.2f}",
        "Default malloc": str(speed_up(default)) if default else "",
    }


def _job(row: Row) -> Cells:
    return {
        "Job": row["label"],
        **_ratio(row),
        "`npu`": _least(row, OURS),
        "`cpu`": _least(row, "cpu"),
    }


def _serving(row: Row) -> Cells:
    peer = fastest_peer(row["turns"])
    return {
        "Work": row["label"],
        **_ratio(row),
        "Ours": _least(row, OURS),
        "Faster peer": f"{_least(row, peer)}, {peer}",
        "Reads": f"{min(row['turns'][OURS]) / row['read']:.2f}",
    }


def _model(row: Row) -> Cells:
    openvino = min(min(times) for name, times in row["turns"].items() if "OpenVINO" in name)
    return {
        "Model": row["label"],
        **_ratio(row),
        "Ours": _least(row, OURS),
        "ONNX Runtime": _least(row, "ONNX Runtime"),
        "OpenVINO": format_seconds(openvino),
        "Error": f"{row['error']:.0e}",
    }


def watch_cost(loads: Sequence[Sequence[Sequence[float]]]) -> float:
    """The median over all pairs of the watched run's extra time, as a share of the other's."""
    return statistics.median(watched / plain for pairs in loads for watched, plain in pairs) - 1


def _watch(row: Row) -> Cells:
    by_load = [watch_cost([pairs]) for pairs in row["loads"]]
    seconds = [watched for pairs in row["loads"] for watched, _ in pairs]
    return {
        "Model": row["label"],
        "Cost": f"{watch_cost(row['loads']):+.1%}",
        "Spread": f"{min(by_load):+.1%} to {max(by_load):+.1%}",
        "A watched run": format_seconds(statistics.median(seconds)),
        "Loads": str(len(by_load)),
        "Pairs": str(len(seconds)),
    }


def _checks(row: Row) -> Cells:
    pairs = row["pairs"]
    by_third = [watch_cost([pairs[third::3]]) for third in range(3)]
    return {
        "Work": row["label"],
        "Cost": f"{watch_cost([pairs]):+.1%}",
        "Spread": f"{min(by_third):+.1%} to {max(by_third):+.1%}",
        "With checks": format_seconds(statistics.median(checked for checked, _ in pairs)),
        "Pairs": str(len(pairs)),
    }


def _check_memory(row: Row) -> Cells:
    gains = [f"{gain / 1e3:.0f} kB" for gain in row["gains"]]
    return {
        "Work": row["label"],
        "Gained after a tenth": gains[0],
        "After half": gains[4],
        "After all": gains[-1],
    }


def _replay(row: Row) -> Cells:
    times = {"Replay": _least(row, OURS), "Calls": _least(row, "calls")}
    return {"Graph": row["label"], **_ratio(row), **times}


def _standard_function(row: Row) -> Cells:
    return {"Function": row["label"], **_ratio(row), **_times(row)}


def _costs(row: Row) -> Cells:
    return {
        "Model": row["label"],
        "ONNX file": _megabytes(row["bytes"]),
        "Compiling": format_seconds(row["seconds"]["compile"]),
        "With six gears": format_seconds(row["seconds"]["gears"]),
        "Memory, compiling": _megabytes(row["memory"]["compile"]),
        "Memory, running": _megabytes(row["memory"]["run"]),
        "Memory, ONNX Runtime": _megabytes(row["memory"]["peer"]),
    }


def _node(row: Row) -> Cells:
    return {"Node": row["label"], **_ratio(row), **_times(row), "Error": f"{row['error']:.0e}"}


def _tool(row: Row) -> Cells:
    return {"Work": row["label"], **_ratio(row), **_times(row)}


def _import(row: Row) -> Cells:
    memory = {f"Memory, {name}": _megabytes(size) for name, size in row["memory"].items()}
    return {**_tool(row), **memory}


def _startup(row: Row) -> Cells:
    return {"Step": row["label"], "Time": format_seconds(row["seconds"])}


def _ascend_c(row: Row) -> Cells:
    if "turns" in row:
        cost, compared = _least(row, OURS), f"{1 / speed_up(row['turns']).value:.1f}x eager torch's"
    elif "bytes" in row:
        cost, compared = (
            _megabytes(row["bytes"]),
            f"{row['bytes'] / row['tensor_bytes']:.2f}x the tensors'",
        )
    else:
        cost, compared = format_seconds(row["seconds"]), ""
    return {"Work": row["label"], "Cost": cost, "Compared": compared}


_CELLS: dict[str, Callable[[Row], Cells]] = {
    "operators": _operator,
    "jobs": _job,
    "serving": _serving,
    "models": _model,
    "watch": _watch,
    "checks": _checks,
    "check-memory": _check_memory,
    "replay": _replay,
    "standard-functions": _standard_function,
    "costs": _costs,
    "nodes": _node,
    "inspect": _tool,
    "import": _import,
    "startup": _startup,
    "ascend-c": _ascend_c,
}


def of(rows: Sequence[Row]) -> dict[str, str]:
    """Each table that has rows, by its name."""
    return {
        table: markdown_table([cells(row) for row in chosen])
        for table, cells in _CELLS.items()
        if (chosen := rows_of(rows, table))
    }


def peak(rows: Sequence[Row]) -> str:
    """The plain products among the rows, beside the CPU's limit."""
    limits = peaks(rows)
    cells = []
    for row in rows:
        if (dtype := row.get("dtype")) not in limits:
            continue
        ours, theirs = (
            1e-9 * row["flops"] / min(row["turns"][name])
            for name in (OURS, fastest_peer(row["turns"]))
        )
        if max(ours, theirs) > limits[dtype]:
            raise ValueError(
                f"{row['label']} ran at {max(ours, theirs):.0f} GFLOPS, above the peak of "
                f"{limits[dtype]:.0f}: the machine was too busy to measure the peak"
            )
        cells.append(
            {
                "Product": row["label"],
                "Peak GFLOPS": f"{limits[dtype]:.0f}",
                "Cube": f"{ours:.0f}",
                "torch": f"{theirs:.0f}",
                "Cube's share of the peak": f"{ours / limits[dtype]:.0%}",
            }
        )
    return markdown_table(cells) if cells else "The peak is not measured on this kind of CPU."


def processor(described: Mapping[str, Any]) -> str:
    isa = {"avx512": "AVX-512"}.get(described["isa"], described["isa"].upper())
    bfloat16 = " with bfloat16" if described["bfloat16"] else ""
    return f"{described['threads']} threads of an {described['cpu']} ({isa}{bfloat16})"


def machine(described: Mapping[str, Any]) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in described["versions"].items())
    return (
        f"Measured on {described['date']}, on {processor(described)}.\n"
        f"The software was {versions} and `{described['compiler']}`."
    )
