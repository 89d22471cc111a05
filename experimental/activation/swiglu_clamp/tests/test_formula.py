import runpy
from pathlib import Path

from tests.operators._contract import assert_close
from tests.operators._folders import cases_of


def test_the_onnx_formula_matches_the_reference():
    formula = runpy.run_path(Path(__file__).parents[1] / "torch_extension/_onnx.py")["swiglu_clamp"]
    (operator,) = cases_of("swiglu_clamp").OPERATORS
    for call in operator.seeded_samples():
        assert_close(formula(call.args[0], 3.0), operator.reference(call.args[0], 3.0))
