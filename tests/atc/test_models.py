"""The real models, which are downloaded or exported once."""

import pytest

from benchmarks._models import MODELS, fetch, sample_inputs
from cann_atc import _om
from tests.atc._onnx import check

pytestmark = pytest.mark.full

# The most of each operator that may be left.
MOST = {
    "resnet50": {"Transpose": 1, "Elementwise": 0},
    "minilm": {"MatMul": 24, "Transpose": 0, "Softmax": 0, "Elementwise": 2},
    "minilm-int8": {"QuantMatMul": 24, "MatMul": 0, "Transpose": 0},
    "bert": {"MatMul": 49, "Transpose": 0, "Reshape": 0, "Elementwise": 2},  # Embeddings; mask.
    "vit": {"MatMul": 49, "Transpose": 1, "Elementwise": 1},
    "segformer-b0": {"Transpose": 2, "Concat": 0},
    "yolov5": {"Transpose": 4, "Elementwise": 16},
}


@pytest.mark.parametrize("name", MODELS)
def test_at_the_model_s_precision(name):
    # One activation that rounds the other way changes all that follow it in an int8 model.
    operators = check(fetch(name), sample_inputs(name, 2), 0.1 if "int8" in name else 1e-4)
    assert all(operators[op] <= most for op, most in MOST.get(name, {}).items()), operators
    plan = _om.read("checked.om").plan[0]
    assert plan["size"] <= 1.15 * plan["live_peak"]


@pytest.mark.parametrize("name", ["resnet50", "minilm", "bert"])
def test_in_float16_with_a_range(name):
    feeds = sample_inputs(name, 2)
    ranges = {key: ["1~4", *(x.shape[1:] if x.ndim > 2 else ["1~512"])] for key, x in feeds.items()}
    check(fetch(name), feeds, 2e-2, precision_mode="force_fp16", input_shape=ranges)
