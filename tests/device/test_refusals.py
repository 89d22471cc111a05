"""PyTorch's own operators refuse what a card refuses, and nothing else."""

import copy
import csv
import io
import random
import warnings
from pathlib import Path

import pytest
import torch
import torch.nn.functional as F
import torch_npu
from torch import nn
from torch._dynamo.backends.common import aot_autograd

import soft_npu
from tests.device.scripts.switch import unchecked

LAST = {"memory_format": torch.channels_last}
TABLE = Path(soft_npu.__file__).with_name("card_operators.csv").read_text().splitlines()
ROWS = list(csv.reader(line for line in TABLE if not line.startswith("#")))


def ones(*shape, dtype=torch.float32):
    return torch.ones(shape, dtype=dtype).npu()


def wide(*shape):
    return ones(*shape, dtype=torch.float64)


def nine():
    return ones(*[2] * 9)


def tiled(*shape):
    return torch_npu.npu_format_cast(ones(*shape), torch_npu.Format.FRACTAL_NZ)


def assert_refused(call, message):
    with pytest.raises(RuntimeError, match=f"{message}.*SOFT_NPU_CHECKS=0 turns this check off"):
        call()
    with unchecked():
        call()


REFUSED = [
    ("aten::mm.*161002.*not implemented for DT_DOUBLE", lambda: wide(2, 2).mm(wide(2, 2))),
    ("aten::matmul.*DT_INT64", lambda: ones(2, dtype=torch.long) @ ones(2, dtype=torch.long)),
    ("aten::tanh.out.*aclnnTanh", lambda: torch.tanh(wide(2), out=wide(0))),
    ("aten::cat.*complex128", lambda: torch.cat([ones(2, dtype=torch.cdouble)] * 2)),
    ("aten::eye.*float64", lambda: torch.eye(2, dtype=torch.float64, device="npu")),
    ("aten::sort", lambda: wide(2).sort()),
    ("aten::_embedding_bag", lambda: F.embedding_bag(ones(1, 2, dtype=torch.long), wide(3, 2))),
    # Masks, indices and CPU scalars bring no other dtype.
    ("aten::masked_fill", lambda: wide(2).masked_fill(ones(2, dtype=torch.bool), torch.tensor(1))),
    ("aten::nll_loss_forward", lambda: F.nll_loss(wide(2, 3), ones(2, dtype=torch.long))),
    ("aten::max.dim_max", lambda: torch.max(wide(2), 0, out=(wide(), ones(dtype=torch.long)))),
    ("9 dimensions", lambda: nine().clone()),
    ("9 dimensions", lambda: nine().half()),
    ("9 dimensions", lambda: nine().transpose(0, 8).reshape(-1)),
    ("aten::add.Tensor: other has 9 dimensions", lambda: ones(2) + nine()),
    ("aten::cat: tensors has 9 dimensions", lambda: torch.cat([nine(), nine()])),
    ("aten::softmax.int", lambda: nine().softmax(0)),
    ("aten::mean", lambda: nine().mean()),
    ("aten::fill_", lambda: nine().fill_(2)),
    ("FRACTAL_NZ", lambda: ones(4, 1).mm(tiled(1, 4))),
    ("FRACTAL_NZ", lambda: ones(4, 4) @ tiled(4, 1)),
    ("FRACTAL_NZ", lambda: F.linear(ones(4, 4), tiled(1, 4), ones(1))),
    ("FRACTAL_NZ", lambda: ones(2048, 1).mm(tiled(1, 2048))),  # Large enough for Cube.
    ("contiguous: memory_format", lambda: ones(2, 3, 4, 5).contiguous(**LAST)),
    ("empty: memory_format", lambda: torch.empty(2, 3, 4, 5, device="npu", **LAST)),
    ("resize_as_: memory_format", lambda: ones(1).resize_as_(ones(2, 3, 4, 5), **LAST)),
    ("to: memory_format", lambda: ones(2, 3, 4, 5).to(**LAST)),
    ("to: memory_format", lambda: ones(2, 3, 4, 5).half(**LAST)),
    ("to: memory_format", lambda: torch.ones(2, 3, 4, 5).to("npu", **LAST)),
]

ALLOWED = {
    "an unlisted dtype": lambda: wide(2).exp(),
    "an empty operand": lambda: wide(2, 0).mm(wide(0, 2)),
    "an empty result": lambda: torch.eye(0, dtype=torch.float64, device="npu"),
    "another operand's dtype": lambda: torch.xlogy(wide(2), ones(2)),
    "another dtype": lambda: wide(2).nansum(dtype=torch.float32),
    "another out": lambda: torch.tanh(wide(2), out=ones(2)),
    "a cast to float64": lambda: ones(2).double().tanh(),
    "stack, unlike cat": lambda: torch.stack([ones(2, dtype=torch.cdouble)] * 2),
    "attention, unlike its products": lambda: F.scaled_dot_product_attention(*[wide(2, 2)] * 3),
    "a cell, unlike its parts": lambda: torch.lstm_cell(
        wide(1, 2), [wide(1, 2)] * 2, wide(8, 2), wide(8, 2)
    ),
    "foreach": lambda: torch._foreach_tanh([wide(2)]),
    "repeat of 5 dimensions": lambda: ones(2, 2, 2, 2, 2).repeat(2, 2, 2, 2, 2),
    "8 dimensions": lambda: ones(*[2] * 8).transpose(0, 7).reshape(-1) + 1,
    "views and moves of 9": lambda: nine().unsqueeze(0)[0].cpu(),
    "a tiled weight": lambda: ones(1, 2) @ tiled(2, 2),
    "a plain column": lambda: ones(4, 4) @ ones(4, 1),
}


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
@pytest.mark.parametrize(("message", "call"), REFUSED)
def test_refused(message, call, mode):
    with mode():
        assert_refused(call, message)


@pytest.mark.filterwarnings("ignore:An NPU does not cast")
@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
@pytest.mark.parametrize("case", ALLOWED)
def test_allowed_with_the_same_result(case, mode):
    with mode():
        got = ALLOWED[case]()
        with unchecked():
            torch.testing.assert_close(got, ALLOWED[case](), rtol=0, atol=0)


def test_an_error_inside_an_operator_ends_its_exemption():
    with pytest.raises(RuntimeError, match="equal size"):
        torch.stack([ones(2), ones(3)])
    assert_refused(lambda: wide(2).tanh(), "DT_DOUBLE")


@pytest.mark.parametrize("chip", ["Ascend950PR_9599", "Ascend910B3", "Ascend910_9391"])
def test_operators_of_one_tensor_follow_the_table(monkeypatch, chip):
    monkeypatch.setenv("SOFT_NPU_SOC", chip)
    names = [
        "bool",
        "uint8",
        "int8",
        "int16",
        "int32",
        "int64",
        "float16",
        "bfloat16",
        "float32",
        "float64",
        "complex64",
    ]
    checked = 0
    for name, overloads, _, everywhere, before_950, _ in ROWS:
        if "default" not in overloads.split() or not (everywhere or before_950):
            continue
        op = getattr(torch.ops.aten, name).default
        if [argument.has_default_value() for argument in op._schema.arguments].count(False) != 1:
            continue
        if str(op._schema.arguments[0].type) != "Tensor":
            continue
        refused = everywhere.split() + (before_950.split() if "950" not in chip else [])
        for dtype in random.Random(name).sample(names, 5):
            try:
                op(ones(2, 2, dtype=getattr(torch, dtype)))
                error = ""
            except RuntimeError as raised:
                error = str(raised)
            assert ("SOFT_NPU_CHECKS" in error) == (dtype in refused), (name, dtype, error)
            checked += 1
    assert checked > 300


@pytest.mark.parametrize(
    ("chip", "dtype", "has_it"),
    [
        ("Ascend310P3", torch.bfloat16, False),
        ("Ascend910A", torch.bfloat16, False),
        ("Ascend910B3", torch.bfloat16, True),
        ("Ascend910B3", torch.float8_e4m3fn, False),
        ("Ascend950PR_9599", torch.float8_e5m2, True),
    ],
)
def test_casts_need_a_chip_with_the_dtype(monkeypatch, chip, dtype, has_it):
    monkeypatch.setenv("SOFT_NPU_SOC", chip)
    moved = ones(2, dtype=dtype)
    assert moved.clone().cpu().float().tolist() == [1, 1] and "[1., 1.]" in repr(moved)
    assert dtype != torch.bfloat16 or torch.npu.is_bf16_supported() == has_it
    for cast in moved.float, lambda: ones(2).to(dtype):
        if has_it:
            assert cast().tolist() == [1, 1]
        else:
            assert_refused(cast, f"the chip is {chip}")


def test_rms_norm_of_bfloat16_on_a_310p(monkeypatch):
    monkeypatch.setenv("SOFT_NPU_SOC", "Ascend310P3")
    x = ones(4, dtype=torch.bfloat16)
    assert_refused(lambda: torch_npu.npu_rms_norm(x, x), "Ascend310P lacks")


def test_a_fallback_warns_once_or_is_forbidden(monkeypatch):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(2):
            torch.special.airy_ai(ones(2, 2).softmax(0))
    assert len(caught) == 1 and "aten::special_airy_ai" in str(caught[0].message)
    monkeypatch.setenv("TORCH_NPU_FALLBACK_CPU_DISABLE", "1")
    assert_refused(lambda: ones(2).lgamma(), "aten::lgamma")
    layer = nn.utils.parametrizations.weight_norm(nn.Linear(2, 2)).npu()
    layer(ones(2)).sum().backward()
    assert all(parameter.grad is not None for parameter in layer.parameters())


def test_clone_ignores_channels_last():
    x = torch.randn(2, 3, 4, 5).npu()
    assert x.clone(**LAST).is_contiguous() and torch.equal(x.clone(**LAST), x)
    with unchecked():
        assert x.clone(**LAST).is_contiguous(**LAST)


@pytest.mark.parametrize("has_gaps", [False, True])
@pytest.mark.parametrize(
    "layer",
    [
        nn.Conv2d(4, 4, 3, padding=1, padding_mode="circular"),
        nn.ConvTranspose2d(4, 2, 2),
        nn.GroupNorm(2, 4),
        nn.BatchNorm2d(4),
        nn.InstanceNorm2d(4),
        nn.RMSNorm(6),
        nn.AdaptiveAvgPool2d(1),
        nn.ZeroPad2d(1),
        nn.PixelShuffle(2),
        nn.Upsample(scale_factor=2),
    ],
    ids=lambda layer: type(layer).__name__,
)
def test_layers_train_on_a_channels_last_tensor_from_the_host(layer, has_gaps):
    images, results = torch.randn(2, 4, 8, 6).contiguous(**LAST), []
    for device in "cpu", "npu":
        module = copy.deepcopy(layer).to(**LAST).to(device)
        x = images.to(device, copy=True).requires_grad_()
        assert x.is_contiguous(**LAST)
        part = x[:, :, ::2] if has_gaps else x
        y = module(part) + part.half().sum()
        results.append([y, *torch.autograd.grad(y.sin().sum(), [x, *module.parameters()])])
    torch.testing.assert_close(*results, check_device=False)


@pytest.mark.parametrize(
    "values",
    [
        torch.ones(2000, dtype=torch.cdouble),
        torch.ones([2] * 9).transpose(0, 8),
        torch.ones(2, 3, 2, 2, dtype=torch.float64).contiguous(**LAST),
    ],
    ids=["complex", "9 dimensions", "channels-last"],
)
def test_any_tensor_can_be_printed_and_saved(values):
    x, file = values.npu(), io.BytesIO()
    assert repr(x).split("]")[:-1] == repr(values).split("]")[:-1]
    torch.save(x, file)
    file.seek(0)
    loaded = torch.load(file)
    assert loaded.is_npu and loaded.stride() == values.stride()
    assert torch.equal(loaded.cpu(), values)


def test_opcheck_takes_complex_tensors():
    x = ones(2, dtype=torch.cdouble)
    report = torch.library.opcheck(torch.ops.aten.sin.default, (x,), test_utils="test_schema")
    assert report == {"test_schema": "SUCCESS"}


def test_tracing_still_takes_composites_apart():
    graphs = []

    def record(graph, _):
        graphs.append([str(node.target) for node in graph.graph.nodes])
        return graph

    backend = aot_autograd(fw_compiler=record)
    compiled = torch.compile(lambda x, w: (x @ w).softmax(-1), backend=backend, dynamic=True)
    for rows in 3, 5:
        assert compiled(ones(2, rows, 4), ones(4, 8)).tolist() == [[[1 / 8] * 8] * rows] * 2
    (targets,) = graphs
    assert {"aten.mm.default", "aten._softmax.default"} <= set(targets)
