import numpy as np
import pytest

import cann_atc
from cann_atc._tools.difference import difference
from tests.atc._onnx import classifier, model, normal, reference
from tests.atc.tools._small import branching, two_layers


def overflowing(after="Relu"):
    text = f"""(float[4,32] x) => (float[4,32] y) {{
        [fine] a = MatMul(x, w1)
        [soft] b = Softsign(a)
        [planted] c = MatMul(b, w2)
        [after] d = {after}(c)
        [shrink] y = MatMul(d, w3)
    }}"""
    return model(text, w1=(32, 32), w2=normal(32, 32) * 1e4, w3=normal(32, 32) * 1e-3)


def test_reports_the_error_and_the_cosine():
    proto, x = classifier(batch=2), normal(2, 3, 8, 8)
    result = cann_atc.compare(proto, x)
    (expected,) = reference(proto, {"input": x})
    found = cann_atc.load(cann_atc.compile(proto, "m"))(x).astype(float)
    (output,) = result["outputs"]
    assert result["ok"] and result["departure"] is None and result["tolerance"] == 1e-2
    assert output["max_error"] == pytest.approx(abs(found - expected).max(), rel=1e-2)
    cosine = np.vdot(found, expected) / np.linalg.norm(found) / np.linalg.norm(expected)
    assert output["cosine"] == pytest.approx(cosine)
    exact = cann_atc.compare(proto, x, precision_mode_v2="origin")
    assert exact["ok"] and exact["tolerance"] == 1e-5


@pytest.mark.parametrize("fusion", [True, False])
@pytest.mark.parametrize("after", ["Relu", "Softmax"])
def test_names_a_planted_overflow(fusion, after):
    result = cann_atc.compare(overflowing(after), enable_fusion=fusion)
    assert not result["ok"]
    assert (result["departure"]["node"], result["departure"]["op"]) == ("planted", "MatMul")
    assert "overflows float16" in result["departure"]["cause"]
    assert cann_atc.compare(overflowing(), precision_mode_v2="origin")["ok"]


def test_a_harmless_overflow_is_not_blamed():
    text = """(float[4,32] x) => (float[8,32] y) {
        [harmless] a = MatMul(x, w1)
        same = Softsign(x)
        both = Concat<axis = 0>(a, same)
        s = Sign(both)
        [planted] b = MatMul(s, w2)
        y = Relu(b)
    }"""
    weights = {"w1": np.eye(32) * 6e4, "w2": normal(32, 32) * 1e4}
    result = cann_atc.compare(model(text, **weights), nodes=True)
    assert next(row for row in result["nodes"] if row["node"] == "harmless")["error"] == np.inf
    assert result["departure"]["node"] == "planted"


def test_names_a_weight_or_an_input_that_overflows():
    proto = two_layers()
    weight = normal(200, 8)
    weight[3, 3] = 1e6
    proto.graph.initializer[2].raw_data = weight.tobytes()
    first = cann_atc.compare(proto)["departure"]
    assert first["node"] == "second" and "its weight 'w2' overflows" in first["cause"]
    first = cann_atc.compare(two_layers(), normal(1, 96) * 1e6)["departure"]
    assert first["op"] == "input" and "'x' overflows" in first["cause"]


def test_finds_where_a_given_om_differs_through_layouts_and_gears():
    proto, other = classifier(), classifier()
    other.graph.initializer[0].raw_data = normal(16, 3, 3, 3, seed=9).tobytes()
    for source in proto, other:
        path = cann_atc.compile(source, "m", dynamic_batch_size=[1, 4])
        result = cann_atc.compare(proto, normal(4, 3, 8, 8), om=path, nodes=True)
        assert result["ok"] == (source is proto)
        assert all(row["error"] < 1e-2 for row in result["nodes"]) == (source is proto)
    assert result["departure"]["fused"] == ["conv", "n", "relu"]
    assert cann_atc.compare(proto, om=path)["inputs"] == {"input": [1, 3, 8, 8]}


def test_an_om_with_ranges_and_control_flow():
    path = cann_atc.compile(two_layers(), "m", input_shape="x:1~8,96")
    result = cann_atc.compare(two_layers(), om=path, input_shape="x:5,96", nodes=True)
    assert result["ok"] and result["nodes"][-1]["tensor"] == "y"
    assert cann_atc.compare(branching(), {"flag": True}, nodes=True)["ok"]


def test_inputs_come_from_files_or_a_seed():
    proto, x = two_layers(), normal(3, 96)
    np.save("x.npy", x.astype(float))
    np.savez("all.npz", x=x)
    given = cann_atc.compare(proto, {"x": x})
    assert all(cann_atc.compare(proto, each) == given for each in ("x.npy", "x=x.npy", "all.npz"))
    seeded = [cann_atc.compare(proto, seed=seed) for seed in (1, 1, 2)]
    assert seeded[0] == seeded[1] != seeded[2]


def test_token_numbers_stay_within_their_table():
    text = "(int64[2,T] ids) => (float[2,T,4] y) { y = Gather(table, ids) }"
    assert cann_atc.compare(model(text, table=(7, 4)), input_shape="ids:2,50")["ok"]
    with pytest.raises(cann_atc.AtcError, match='--input-shape="ids:2,N"'):
        cann_atc.compare(model(text, table=(7, 4)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"inputs": {"xx": normal(1, 96)}}, "did you mean 'x'"),
        ({"inputs": normal(1, 95)}, r"has shape \[1,95\], but must have \[N,96\]"),
        ({"inputs": [normal(1, 96)] * 2}, "too many inputs"),
        ({"inputs": "absent.npy"}, "cannot read absent.npy"),
        ({"tolerance": -1}, "--tolerance"),
        ({"om": "m.om", "enable_fusion": False}, "compiled already"),
        ({"precison_mode": "force_fp16"}, "did you mean 'precision_mode'"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(cann_atc.AtcError, match=message):
        cann_atc.compare(two_layers(), **options)


def test_what_counts_as_a_difference():
    def error(found, expected):
        return difference(np.array(found), np.array(expected))["error"]

    assert error([1.0, 4.5], [1.0, 4.0]) == 0.125
    assert error([np.nan, np.inf, 0], [np.nan, np.inf, 0]) == error([], []) == 0
    assert error([-np.inf, -65504, 1], [-3e38, -3e38, 1]) == 0  # A mask.
    assert error([np.nan], [1.0]) == error([1.0], [np.inf]) == error([1.0], [[1.0]]) == np.inf
    assert error([10**6, 1], [10**6, 2]) == np.inf


def test_a_torch_module():
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    layers = torch.nn.Linear(8, 16), torch.nn.BatchNorm1d(16), torch.nn.GELU()
    module, x = torch.nn.Sequential(*layers).eval(), torch.randn(4, 8)
    result = cann_atc.compare(module, x)
    assert result["ok"] and result["tolerance"] == 1e-5
    pairs = [(each["of"], each["against"]) for each in result["outputs"]]
    assert pairs == [("onnx", "torch"), ("om", "onnx"), ("om", "torch")]
    with pytest.warns(UserWarning, match=r"call \.eval\(\)"):
        cann_atc.compare(module.train(), (x,))
    assert module.training and not layers[1].running_mean.any()


def test_a_torch_module_with_keywords_and_nested_results():
    torch = pytest.importorskip("torch")

    class Scaled(torch.nn.Module):
        def forward(self, a, b, scale, unused):
            return {"difference": (a - b) * scale, "parts": (a.exp(), None)}

    a, b, unused = torch.randn(3, 2, 4)
    result = cann_atc.compare(Scaled().eval(), {"unused": unused, "scale": 0.5, "b": b, "a": a})
    assert result["ok"] and len(result["outputs"]) == 6
