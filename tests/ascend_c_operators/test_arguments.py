"""How the arguments of a loaded operator reach its host code and its kernel."""

import re
from pathlib import Path

import pytest
import torch

import cann_ops_nn

HERE = Path(__file__).parent


def npu(*values, dtype=torch.float32):
    return torch.tensor(values, dtype=dtype).npu()


def test_the_schema_is_the_definitions(probe):
    assert re.sub(r"\((\w+)!\)", "!", str(probe.default._schema).partition("::")[2]) == (
        "probe(Tensor x, Tensor? bias, Tensor[] extras, Tensor! state, Tensor? length=None, *, "
        "int factor=2, bool flip=False, float gain=0.10000000000000001, int[] marks=[5, -6], "
        'str fault="", float? limit=None) -> (Tensor, Tensor)'
    )


def test_every_kind_of_argument_arrives(probe):
    state = npu(1.0)
    y, notes = probe(npu(1, 2, 3), npu(10), [npu(100), npu(1000, 0)], state, gain=0.5, marks=[8, 9])
    assert y.tolist() == [1112, 1114, 1116]
    assert state.tolist() == [1.5]
    assert notes.tolist() == [64, 8, 9]


def test_the_key_holds_a_type_an_index_and_a_bool(probe):
    x = npu(1, 2, 3, dtype=torch.int32)
    y, notes = probe(x, None, [x], npu(0.0), factor=7, flip=True)
    assert y.dtype == torch.int32
    assert y.tolist() == [22, 15, 8]
    assert notes.tolist()[1:] == [5, -6]


@pytest.mark.parametrize("seed", range(5))
def test_views_are_read_and_written(probe, seed):
    generator = torch.Generator().manual_seed(seed)
    step, start = torch.randint(1, 4, (2,), generator=generator).tolist()
    whole = torch.randn(6, 9, generator=generator)
    x = whole.t()[start::step]
    target, notes = torch.zeros(x.shape[0], 12).npu(), torch.zeros(3, dtype=torch.int64).npu()
    state = npu(0, 0, 0, 0)
    probe(
        whole.npu().t()[start::step],
        None,
        [npu(0)],
        state[1::2],
        gain=1.0,
        y=target[:, 1::2],
        notes=notes,
    )
    assert torch.equal(target[:, 1::2].cpu(), 2 * x)
    assert not target[:, ::2].any()
    assert state.tolist() == [0, 1, 0, 0]


@pytest.mark.parametrize("device", ["cpu", "npu"])
def test_a_shape_may_depend_on_values(probe, device):
    y, _ = probe(npu(1, 2, 3), None, [npu(0)], npu(0.0), torch.tensor([2], device=device))
    assert y.tolist() == [2, 4]


def test_meta_comes_from_the_shape_function(probe):
    x, state = torch.empty(4, 5, dtype=torch.int32, device="meta"), torch.empty(1, device="meta")
    y, notes = probe(x, None, [x], state)
    assert (y.shape, y.dtype, notes.shape, notes.dtype) == ((4, 5), x.dtype, (3,), torch.int64)
    with pytest.raises(RuntimeError, match="depend on the values of length"):
        probe(x, None, [x], state, torch.empty(1, dtype=torch.int64, device="meta"))


@pytest.mark.parametrize("device", ["npu", "meta"])
@pytest.mark.parametrize(
    ("dtypes", "message"),
    [
        ((torch.int8, torch.int8), "Probe: x has dtype int8, but it must be float32 or int32"),
        ((torch.int32, torch.float32), "bias has dtype float32, but with int32 x it must be int32"),
    ],
)
def test_a_wrong_dtype_is_named(probe, device, dtypes, message):
    x, bias = (torch.ones(1, dtype=dtype, device=device) for dtype in dtypes)
    with pytest.raises(RuntimeError, match=message):
        probe(x, bias, [x], torch.ones(1, device=device))


def test_a_tensor_off_the_device_is_named(probe):
    with pytest.raises(RuntimeError, match="bias is on cpu, but must be on the NPU"):
        probe(npu(1), torch.ones(1), [npu(1)], npu(1))


def test_it_has_no_gradient_until_one_is_registered(probe):
    y, _ = probe(npu(1).requires_grad_(), None, [npu(1)], npu(1))
    with pytest.raises(RuntimeError, match="probe"):
        y.sum().backward()


def test_each_call_is_for_the_current_chip(probe, monkeypatch):
    monkeypatch.setenv("SOFT_NPU_SOC", "Ascend910B1")
    assert probe(npu(1), None, [npu(1)], npu(1))[1][0].item() == 48
    monkeypatch.setenv("SOFT_NPU_SOC", "Ascend310P3")
    with pytest.raises(
        RuntimeError, match=r"AddConfig for ascend910b and ascend950\. Set SOFT_NPU_SOC=Ascend910B"
    ):
        probe(npu(1), None, [npu(1)], npu(1))


def test_without_a_shape_function_the_outputs_are_passed():
    operator = cann_ops_nn.load_operator(HERE / "by_value")
    value, places = npu(4, dtype=torch.float16), torch.tensor([0, 2], dtype=torch.int32)
    with pytest.raises(RuntimeError, match="no shape function for y"):
        operator(value, places)
    y = torch.empty(3, dtype=torch.float16, device="npu")
    operator(value, places, y=y)
    assert y.tolist() == [1.5, 1.5, 4]


def test_torch_compile_traces_it(probe):
    def twice(x, state):
        y, _ = probe(x, None, [x], state, gain=1.0)
        return probe(y + 1, None, [x], state, gain=1.0)[0]

    compiled = torch.compile(twice, backend="aot_eager", fullgraph=True)
    for size in 2, 3:  # The second has a symbolic size.
        state = npu(0.0)
        assert compiled(torch.ones(size).npu(), state).tolist() == [9] * size
        assert state.item() == 2


def test_a_graph_replays_it(probe):
    x, state = npu(1, 2), npu(0.0)
    graph = torch.npu.NPUGraph()
    with torch.npu.graph(graph):
        y, _ = probe(x, None, [x], state, gain=1.0)
    x.copy_(npu(10, 20))
    graph.replay()
    graph.replay()
    assert y.tolist() == [30, 50]
    assert state.item() == 2


def test_a_missing_wait_between_streams_is_found(probe):
    x, state = npu(1, 2), npu(0.0)
    torch.npu.synchronize()
    with torch.npu.stream(torch.npu.Stream()):
        y, _ = probe(x, None, [x], state)
    with pytest.raises(RuntimeError, match="Probe"):
        y + 1
    torch.npu.synchronize()
    assert y.tolist() == [3, 5]
