"""What torch and ONNX Runtime's quantiser really write, against ONNX Runtime."""

import io

import numpy as np
import onnx
import pytest

from tests.atc._onnx import check, normal

torch = pytest.importorskip("torch")
nn, F = torch.nn, torch.nn.functional
pytestmark = pytest.mark.filterwarnings("ignore")


class Function(nn.Module):
    def __init__(self, function, *parts):
        super().__init__()
        self.function, self.parts = function, nn.ModuleList(parts)

    def forward(self, *inputs):
        return self.function(*self.parts, *inputs)


def export(module, *inputs, **options):
    feeds = {f"x{index}": x for index, x in enumerate(inputs)}
    arguments, file = tuple(map(torch.from_numpy, inputs)), io.BytesIO()
    options = {"input_names": list(feeds), "dynamo": False, "opset_version": 20, **options}
    if options["dynamo"]:
        return torch.onnx.export(module.eval(), arguments, **options).model_proto, feeds
    torch.onnx.export(module.eval(), arguments, file, **options)
    return onnx.load_from_string(file.getvalue()), feeds


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("dynamo", [False, pytest.param(True, marks=pytest.mark.full)])
@pytest.mark.parametrize("layer", [nn.LSTM, nn.GRU])
def test_recurrent_layers(layer, dynamo):
    module = layer(12, 40, num_layers=2, batch_first=True, bidirectional=True)
    proto, feeds = export(module, normal(3, 9, 12), dynamo=dynamo)
    assert check(proto, feeds)["Recurrent"] == 2
    check(proto, feeds, 5e-3, precision_mode="force_fp16")


def test_packed_sequences_of_any_length():
    def encode(lstm, x, lengths):
        packed = nn.utils.rnn.pack_padded_sequence(x, lengths, enforce_sorted=False)
        y, (state, _) = lstm(packed)
        return nn.utils.rnn.pad_packed_sequence(y)[0], state

    module = Function(encode, nn.LSTM(6, 10, bidirectional=True))
    axes = {"x0": {0: "steps", 1: "batch"}, "x1": {0: "batch"}}
    proto, _ = export(module, normal(5, 2, 6), np.array([3, 5]), dynamic_axes=axes)
    feeds = {"x0": normal(8, 3, 6), "x1": np.array([2, 8, 5])}
    check(proto, feeds, input_shape={"x0": [-1, -1, 6], "x1": [-1]})


def spatial_transformer(conv, x, theta):
    grid = F.affine_grid(theta, [2, 8, 12, 12], align_corners=False)
    return F.grid_sample(conv(x), grid, align_corners=False)


def fold(x):
    return F.fold(F.unfold(x, 3, padding=1, stride=2), (8, 8), 3, padding=1, stride=2)


def spectrum(x):
    return torch.stft(x, 64, 16, window=torch.hann_window(64), return_complex=False)


FUNCTIONS = {
    "grid_sample": (spatial_transformer, [nn.Conv2d(3, 8, 3)], [(2, 3, 9, 9), (2, 2, 3)]),
    "einsum": (lambda q, k: torch.einsum("bqhd,bkhd->bhqk", q, k), [], [(2, 5, 3, 8)] * 2),
    "pool_indices": (lambda x: F.max_pool2d(x, 2, return_indices=True), [], [(2, 3, 8, 8)]),
    "upsample": (lambda up, x: up(x), [nn.ConvTranspose2d(3, 5, 3, 2, 1, 1)], [(2, 3, 8, 8)]),
    "fold": (fold, [], [(2, 3, 8, 8)]),
    "stft": (spectrum, [], [(2, 300)]),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions(name):
    function, parts, shapes = FUNCTIONS[name]
    inputs = (normal(*shape, seed=seed) for seed, shape in enumerate(shapes))
    check(*export(Function(function, *parts), *inputs))


def test_a_scripted_loop_that_fills_a_list():
    class Decay(nn.Module):
        def forward(self, x):
            states, state = [], torch.zeros(4)
            for row in x.unbind(0):
                state = torch.tanh(state + row)
                states.append(state)
            return torch.stack(states)

    proto, _ = export(torch.jit.script(Decay()), normal(3, 4), dynamic_axes={"x0": {0: "steps"}})
    for steps in (6, -1):
        check(proto, {"x0": normal(6, 4)}, input_shape={"x0": [steps, 4]})


class SmallCnn(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 16, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2))
        self.block = nn.Sequential(
            nn.Conv2d(16, 16, 3, padding=1, groups=16), nn.ReLU(), nn.Conv2d(16, 16, 1)
        )
        self.head = nn.Sequential(nn.Flatten(), nn.Linear(16 * 8 * 8, 10))

    def forward(self, x):
        x = self.stem(x)
        return self.head(x + self.block(x))


@pytest.mark.parametrize("form", ["QDQ", "QOperator", "dynamic"])
def test_a_cnn_quantised_by_onnx_runtime(form):
    from onnxruntime import quantization

    class Samples(quantization.CalibrationDataReader):
        def get_next(self):
            return next(batches, None)

    proto, feeds = export(SmallCnn(), normal(2, 3, 16, 16))
    onnx.save(proto, "float.onnx")
    batches, unsigned = iter([feeds]), quantization.QuantType.QUInt8
    if form == "dynamic":
        quantization.quantize_dynamic("float.onnx", "int8.onnx", weight_type=unsigned)
    else:
        quantization.quantize_static(
            "float.onnx",
            "int8.onnx",
            Samples(),
            quantization.QuantFormat[form],
            # As operators, its Add and Gemm would be in a domain of its own.
            ["Conv", "Relu", "MaxPool"] if form == "QOperator" else None,
            per_channel=True,
            reduce_range=True,  # Its products saturate on CPUs without VNNI.
            activation_type=unsigned,
        )
    counts = check(onnx.load("int8.onnx"), feeds, 1 / 100)  # A tie may round the other way.
    assert counts["QuantConvolution"] == 3 and "Convolution" not in counts


def test_a_cnn_quantised_by_torch():
    quantization = pytest.importorskip("torch.ao.quantization")
    layers = SmallCnn()
    module = quantization.QuantWrapper(nn.Sequential(*layers.stem, *layers.block, *layers.head))
    module.qconfig = quantization.get_default_qconfig(torch.backends.quantized.engine)
    x = normal(2, 3, 16, 16)
    prepared = quantization.prepare(module.eval())
    prepared(torch.from_numpy(x))
    counts = check(*export(quantization.convert(prepared), x), 1 / 50)
    assert (counts["QuantConvolution"], counts["QuantMatMul"]) == (3, 1)
