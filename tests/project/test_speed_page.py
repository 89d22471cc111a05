"""The speed page's figures follow from the raw results, which are made up here."""

import re
import shutil
from pathlib import Path

import pytest

from benchmarks import _writing
from benchmarks._figures import format_seconds, speed_up

TREE = Path(__file__).resolve().parents[2]
MACHINE = {
    "cpu": "Imagined CPU",
    "isa": "avx512",
    "bfloat16": True,
    "threads": 2,
    "date": "2000-01-01",
    "compiler": "c++ 1",
    "versions": {"torch": "9.9"},
}


def row(table, label, peak=100.0, **fields):
    return {"table": table, "label": label, "peak": {"float32": peak}, **fields}


def turns(ours, peers):
    return {name: [seconds] * 3 for name, seconds in {"ours": ours, **peers}.items()}


def operator(label, ours, **fields):
    return row(
        "operators",
        label,
        turns=turns(ours, {"eager": 9.0, "compiled": 2.0}),
        default_malloc=turns(ours, {"eager": 8.0}),
        copy=0.5,
        is_product="flops" in fields,
        **fields,
    )


def made_up(product_seconds=1.0):
    product = operator("Cube", product_seconds, dtype="float32", flops=90e9)
    peers = {"ONNX Runtime": 4.0, "OpenVINO": 3.0, "OpenVINO, bfloat16": 1.0}
    step = turns(1.0, {"cpu": 1.1})
    jobs = dict.fromkeys(["compile", "gears", "run", "peer"], 1)
    rows = [
        product,
        operator("quick", 0.5),
        operator("slow", 2.5),
        row("models", "net, bfloat16", precision="bfloat16", turns=turns(2.0, peers), error=0.01),
        row("jobs", "step", turns=step),
        row("serving", "tokens", turns=turns(3.0, {"float16": 9.0}), read=2.0),
        row("watch", "net", loads=[[[1.01, 1], [1.01, 1], [5, 1]], [[2.06, 2], [2.06, 2]]]),
        row("checks", "calls", pairs=[[1.02, 1], [1.04, 1], [1.03, 1]]),
        row("check-memory", "calls", gains=[2000] * 10),
        row("replay", "graph", turns=turns(1.0, {"calls": 6.0})),
        row("standard-functions", "aclnnAdd", turns=turns(1.0, {"eager": 1.5})),
        row("costs", "net", bytes=1, seconds=jobs, memory=jobs),
        row("nodes", "Pad", turns=turns(4.0, {"ONNX Runtime": 1.0}), error=0.0),
        row("inspect", "net", turns=step),
        row("import", "net", turns=step, memory={"ours": 1}),
        row("ascend-c", "build", seconds=4.0),
        row("ascend-c", "call", turns=turns(3.0, {"eager": 2.0})),
        row("ascend-c", "memory", bytes=8e6, tensor_bytes=32e6),
        row("startup", "import", peak=120.0, seconds=1.0),
    ]
    avx2 = [operator("narrow", 8.0, peak=50.0)]
    return {"operators": {"machine": MACHINE, "rows": rows}, "avx2-operators": {"rows": avx2}}


@pytest.fixture
def tree(tmp_path):
    (tmp_path / "docs").mkdir()
    for page in _writing.PAGES:
        shutil.copy(TREE / page, tmp_path / page)
    return tmp_path


def files_of(tree):
    return {path: path.read_bytes() for path in tree.rglob("*") if path.is_file()}


def prose_of(page):
    return re.sub(r"(?s)<!-- speed:.*?<!-- /speed -->", "", page.read_text())


def test_the_regions_are_filled_and_the_prose_is_kept(tree):
    _writing.write(made_up(), tree, tree)
    page, readme = ((tree / name).read_text() for name in _writing.PAGES)

    for text in page, readme:
        assert "`torch.compile` | 2.00x | 0.80x | 4.00x | 1 of 3 |" in text
        assert "2 threads of an Imagined CPU (AVX-512 with bfloat16)" in text
    summary = page.partition("## Method")[0]
    for loss in "operators: slow (0.80x).", "bfloat16: net (0.50x).", "nodes: Pad (0.25x).":
        assert loss in summary
    assert "narrow (0.25x)" in page.partition("## On AVX2")[2]
    assert "| quick | 4.00x | 4.00 to 4.00 | 500 ms | 2 s, compiled | 1.00 | 16.00x |" in page
    assert "| call | 3 s | 1.5x eager torch's |\n| memory | 8 MB | 0.25x the tensors' |" in page
    assert "| tokens | 3.00x | 3.00 to 3.00 | 3 s | 9 s, float16 | 1.50 |" in page
    assert "| Cube | 120 | 90 | 45 | 75% |" in page
    assert "| calls | +3.0% | +2.0% to +4.0% |" in page
    assert "| net | +3.0% | +1.0% to +3.0% |" in page
    for name in _writing.PAGES:
        assert prose_of(tree / name) == prose_of(TREE / name)
    for plot in "operators", "models":
        assert (tree / f"docs/plots/{plot}.png").read_bytes().startswith(b"\x89PNG")


def test_an_independent_section_is_written_alone_with_its_own_machine(tree):
    _writing.write(made_up(), tree, tree)
    before = (tree / "docs/speed.md").read_text()
    rows = [row("jobs", "again", turns=turns(1.0, {"cpu": 3.0}))]
    _writing.write({"jobs": {"machine": {**MACHINE, "cpu": "Other"}, "rows": rows}}, tree, tree)
    page, readme = ((tree / name).read_text() for name in _writing.PAGES)
    for text in page, readme:
        assert "2 threads of an Other (" in text and "| again | 3.00x |" in text
    jobs = re.compile(r"(?s)<!-- speed:jobs.*?<!-- /speed -->")
    assert jobs.sub("", page) == jobs.sub("", before)


def test_a_figure_above_the_peak_writes_nothing(tree):
    before = files_of(tree)
    with pytest.raises(ValueError, match="180 GFLOPS, above the peak of 120"):
        _writing.write(made_up(product_seconds=0.5), tree, tree)
    assert files_of(tree) == before


def test_a_page_without_its_marks_writes_nothing(tree):
    (tree / "README.md").write_text("No marks")
    before = files_of(tree)
    with pytest.raises(ValueError, match="headlines"):
        _writing.write(made_up(), tree, tree)
    assert files_of(tree) == before


def test_the_spread_is_that_of_the_thirds():
    times = {"ours": [2, 4, 1, 3, 4, 5], "beaten": [20], "peer": [6, 7, 9, 5, 4, 8]}
    assert speed_up(times) == (4, 1, 5)


def test_a_time_that_rounds_up_takes_the_next_unit():
    assert [*map(format_seconds, (0.9999, 0.01234, 5e-6))] == ["1 s", "12.3 ms", "5 µs"]
