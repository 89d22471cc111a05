"""ONNX's own node tests: each passes or is refused by name, and none gives a wrong answer.

`python -m tests.atc.test_onnx_nodes [WORD ...]` lists the outcomes, and counts them beside ONNX
Runtime's.
"""

import collections
import sys
import warnings

import numpy as np
import pytest

onnx = pytest.importorskip("onnx")

from onnx.backend.test.loader import load_model_tests  # noqa: E402

from cann_atc import AtcError, backend  # noqa: E402
from tests.atc._onnx import reference  # noqa: E402


def causal_attention(query, key, value):
    scores = query.astype(float) @ key.astype(float).swapaxes(-1, -2) / query.shape[-1] ** 0.5
    weights = np.tril(np.exp(scores))
    return (weights / weights.sum(-1, keepdims=True) @ value.astype(float)).astype(query.dtype)


def inverse_dft(x, *axis):
    y = np.fft.ifft(x.astype(float) @ [1, 1j], axis=1)
    return np.stack([y.real, y.imag], -1).astype(x.dtype)


# Their expected values were rounded after every step, so that a few miss the exact ones by more
# than the tolerance. Ours are held to that tolerance against float64 instead.
ROUNDED_OTHERWISE = {
    "test_attention_4d_causal_fp16": causal_attention,
    "test_attention_4d_causal_fp16_expanded": causal_attention,
    "test_dft_inverse": inverse_dft,
    "test_dft_inverse_opset19": inverse_dft,
}


def node_tests():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return load_model_tests(kind="node")


def as_array(value):
    is_proto = isinstance(value, onnx.TensorProto)
    return onnx.numpy_helper.to_array(value) if is_proto else np.asarray(value)


def compare(case, got, want):
    assert len(got) == len(want)
    for ours, expected in zip(got, map(as_array, want)):
        assert (ours.shape, ours.dtype) == (expected.shape, expected.dtype)
        if expected.dtype.kind in "iubOU":
            np.testing.assert_array_equal(ours, expected)
            continue
        # As in ONNX's own runner.
        rtol = max(case.rtol, {"bfloat16": 2.0**-6}.get(expected.dtype.name, 0))
        np.testing.assert_allclose(ours.astype(float), expected.astype(float), rtol, case.atol)


def outcome(case):
    try:
        model = backend.prepare(case.model)
        for inputs, outputs in case.data_sets:
            if case.name in ROUNDED_OTHERWISE:
                outputs = [ROUNDED_OTHERWISE[case.name](*inputs)]
            compare(case, model.run([as_array(value) for value in inputs]), outputs)
    except AtcError as error:
        return "refused" if error.code in ("E13010", "EZ3003") else "wrong", str(error)
    except Exception as error:
        return "wrong", f"{type(error).__name__}: {error}"
    return "rounded otherwise" if case.name in ROUNDED_OTHERWISE else "passed", ""


def onnx_runtime_outcome(case):
    """Through its plain Python API, with the same comparison."""

    def plain(value):
        return (
            list(map(plain, value))
            if isinstance(value, list)
            else None
            if value is None
            else as_array(value)
        )

    def flat(values):
        parts = (value if isinstance(value, list) else [value] for value in values)
        return [as_array(each) for part in parts for each in part if each is not None]

    names = [value.name for value in case.model.graph.input]
    try:
        for inputs, outputs in case.data_sets:
            compare(
                case,
                flat(reference(case.model, dict(zip(names, plain(list(inputs)))))),
                flat(outputs),
            )
    except AssertionError:
        return "differs"
    except Exception as error:
        return "refused for its opset" if "official support" in str(error) else "refused"
    return "passed"


def passed_among(cases):
    outcomes = {case.name: outcome(case) for case in cases}
    assert {name: why for name, (kind, why) in outcomes.items() if kind == "wrong"} == {}
    return sum(kind == "passed" for kind, _ in outcomes.values())


@pytest.mark.full
def test_every_node_test_passes_or_is_refused():
    assert passed_among(node_tests()) >= 1930


def test_a_case_of_each_operator_passes_or_is_refused():
    single = (case for case in node_tests() if len(case.model.graph.node) == 1)
    assert passed_among({case.model.graph.node[0].op_type: case for case in single}.values()) >= 165


if __name__ == "__main__":
    counts, peer = collections.Counter(), collections.Counter()
    for case in node_tests():
        if not sys.argv[1:] or any(word in case.name for word in sys.argv[1:]):
            kind, why = outcome(case)
            counts[kind] += 1
            peer[onnx_runtime_outcome(case)] += 1
            print(kind, case.name, " ".join(why.split())[:300], flush=True)
    print(f"atc: {dict(counts)}\nONNX Runtime: {dict(peer)}")
