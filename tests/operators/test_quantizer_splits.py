"""Under each split that a quantiser offers to DTensor, the parts' results make up the whole one."""

import importlib

import pytest

from cann_ops_nn import _registry
from tests.operators._contract import Call
from tests.operators._folders import cases_of, operator_folders
from tests.operators._running import digest, naming, results_of

FOLDERS = [
    folder.name
    for folder in operator_folders()
    if "quant" in folder.name and (folder / "torch_extension/_sharding.py").exists()
]


@pytest.mark.parametrize("folder", FOLDERS)
def test_parts_make_up_the_whole(folder):
    (operator,) = cases_of(folder).OPERATORS
    package = _registry.operators[operator.name].module.rpartition(".")[0]
    rule = getattr(importlib.import_module(f"{package}._sharding"), operator.name)
    defaults = {a.name: a.default_value for a in operator.function.default._schema.arguments}
    checked = 0
    for call in operator.seeded_samples():
        arguments = {**defaults, **dict(zip(defaults, call.args)), **call.kwargs}
        whole = results_of(operator, call.npu())
        for split in rule(**arguments):
            cuts = {
                name: dim for name, dim in split.arguments.items() if arguments[name] is not None
            }
            leader = next(iter(cuts))
            size = arguments[leader].shape[cuts[leader]]
            if size == 0 or size % 2:
                continue
            halves = [
                {name: arguments[name].chunk(2, dim)[i] for name, dim in cuts.items()}
                for i in (0, 1)
            ]
            parts = [results_of(operator, Call(**arguments | half).npu()) for half in halves]
            for want, dim, *got in zip(whole, split.results, *parts):
                expected = [want, want] if dim is None else want.chunk(2, dim)
                with naming(call):
                    assert [t.shape for t in got] == [t.shape for t in expected]
                    assert digest(got) == digest(expected)
            checked += 1
    assert checked > 0
