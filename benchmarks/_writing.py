"""Writes a run's results into the marked regions of the speed page and the README."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from benchmarks import _plots, _summary, _tables
from benchmarks._figures import rows_of

PAGES = ("docs/speed.md", "README.md")
# No summary draws on these sections, so each may be measured again by itself.
INDEPENDENT = ("jobs", "serving", "streams", "standard-functions", "ascend-c", "startup")
_REGION = re.compile(r"(<!-- speed:([\w-]+) -->\n).*?(<!-- /speed -->)", re.DOTALL)
_PLOTS = {
    "operators": "the faster of eager torch and torch.compile",
    "models": "the faster of ONNX Runtime and OpenVINO",
}


def _independent_regions(results: Mapping[str, Any]) -> dict[str, str]:
    """Each says where it was measured, since that may differ from the rest of the page."""
    regions = {}
    for result in (results[section] for section in INDEPENDENT if section in results):
        machine = result["machine"]
        caption = f"On {_tables.processor(machine)}, {machine['date']}:"
        for name, table in _tables.of(result["rows"]).items():
            regions[name] = f"{caption}\n\n{table}"
    return regions


def _summarised_regions(results: Mapping[str, Any]) -> tuple[dict[str, str], dict[str, bytes]]:
    """The text of each region, and the plots by their paths."""
    rows, avx2 = [], []
    for section, result in results.items():
        if section.startswith("avx2"):
            avx2 += result["rows"]
        else:
            rows += result["rows"]
    machine = results["operators"]["machine"]
    regions = {
        **_tables.of(rows),
        "headlines": f"On {_tables.processor(machine)}:\n\n"
        + _summary.table(rows, _summary.HEADLINES),
        "summary": "\n\n".join([_summary.table(rows), _summary.losses(rows), _summary.watch(rows)]),
        "machine": _tables.machine(machine),
        "peak": _tables.peak(rows),
        "avx2": "\n\n".join([_summary.table(avx2), _summary.losses(avx2), _tables.peak(avx2)]),
    }
    del regions["nodes"]  # The summary is enough.
    plots = {}
    for table, peer in _PLOTS.items():
        plots[f"docs/plots/{table}.png"] = _plots.speed_ups(rows_of(rows, table), peer)
        regions[table] = f"![Speed-up over {peer}](plots/{table}.png)\n\n{regions[table]}"
    return regions, plots


def write(results: Mapping[str, Any], source: Path, target: Path) -> None:
    """Fills the pages of the tree `source`, and puts them and the plots in the tree `target`."""
    is_whole = not set(results) <= set(INDEPENDENT)
    regions, files = _summarised_regions(results) if is_whole else ({}, {})
    regions.update(_independent_regions(results))
    pages = {page: (source / page).read_text(encoding="utf-8") for page in PAGES}
    marked = {found[2] for text in pages.values() for found in _REGION.finditer(text)}
    if unmatched := marked ^ set(regions) if is_whole else set(regions) - marked:
        raise ValueError(f"these regions lack either results or marks: {sorted(unmatched)}")

    def filled(found: re.Match[str]) -> str:
        return f"{found[1]}\n{regions[found[2]]}\n\n{found[3]}" if found[2] in regions else found[0]

    for page, text in pages.items():
        files[page] = _REGION.sub(filled, text).encode()

    # No file is replaced until all are written, so a full disk cannot mix two runs.
    (target / "docs/plots").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target) as folder:
        drafts = {path: Path(folder, Path(path).name) for path in files}
        for path, draft in drafts.items():
            draft.write_bytes(files[path])
        for path, draft in drafts.items():
            draft.replace(target / path)
