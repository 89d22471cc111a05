"""A program that was written against a release keeps working."""

import json
import subprocess
import sys

import pytest

from tests.project import interface


@pytest.mark.parametrize("kind", interface.KINDS)
def test_nothing_public_disappears_or_goes_unrecorded(kind):
    if kind in ("python", "command"):
        pytest.importorskip("onnx_ir")
    # In a process of its own, since other tests register operators.
    code = f"import json, tests.project.interface as i; print(json.dumps(i.present({kind!r})))"
    found = json.loads(subprocess.check_output([sys.executable, "-c", code], cwd=interface.TREE))
    recorded = interface.recorded(kind)
    lost = [name for name in recorded if not interface.still_holds(recorded[name], found.get(name))]
    assert recorded and not lost, "these are released, and must keep working as they did"
    new = [name for name in found if found[name] != recorded.get(name)]
    assert not new, "make these private, or record them: python -m tests.project.interface"


@pytest.mark.parametrize(
    ("now", "holds"),
    [
        ("a b c * k m", True),
        ("a b k", True),
        ("b a * k", False),
        ("a * b k", False),
        ("a b", False),
    ],
)
def test_what_counts_as_a_break(now, holds):
    assert interface.still_holds(["a", "b", "*", "k"], now.split()) == holds
