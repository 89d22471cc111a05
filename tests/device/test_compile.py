import copy

import pytest
import torch
import torch.nn.functional as F
from torch import nn

import cann_ops_nn


@pytest.fixture(autouse=True)
def _fresh_dynamo():
    torch._dynamo.reset()
    # With a warm cache of graphs, the code under test would not run.
    with torch._inductor.config.patch(fx_graph_cache=False, compile_threads=1):
        yield


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.up = nn.LayerNorm(8), nn.Linear(8, 16)

    def forward(self, x):
        return cann_ops_nn.swiglu_group(self.up(self.norm(x))).tanh() + x


@torch._dynamo.config.patch(error_on_recompile=True)
@pytest.mark.thorough
def test_three_batch_sizes_make_one_graph_forward_and_backward():
    eager = Block().to("npu:1")
    graphs = []

    def inductor(graph, inputs):
        graphs.append(graph.code)
        return torch._dynamo.lookup_backend("inductor")(graph, inputs)

    compiled = torch.compile(copy.deepcopy(eager), backend=inductor, fullgraph=True, dynamic=True)
    for batch in (3, 5, 12):
        x, results = torch.randn(batch, 8, device="npu:1"), []
        for module in (compiled, eager):
            y = module(x)
            results.append([y, *torch.autograd.grad(y.square().sum(), list(module.parameters()))])
        torch.testing.assert_close(*results)
    assert "swiglu_group" in graphs[-1]


def test_dropout_and_mutation_under_the_default_backend():
    @torch.compile(fullgraph=True)
    def step(x, calls):
        calls.add_(1)
        return F.dropout(x, 0.5)

    x, calls = torch.ones(1000, device="npu"), torch.zeros((), device="npu")
    cpu_state, npu_state = torch.get_rng_state(), torch.npu.get_rng_state()
    first, second = step(x, calls), step(x, calls)
    torch.npu.set_rng_state(npu_state)
    assert torch.equal(step(x, calls), first) and not torch.equal(first, second)
    assert calls == 3 and first.unique().tolist() == [0, 2]
    assert torch.equal(torch.get_rng_state(), cpu_state)


def test_indices_are_logical_in_a_transposed_tensor():
    def indices(x):
        return x.t().argmax(), (x.t() * 2).argmin(keepdim=True), x.t().argmax(1, keepdim=True)

    x = torch.randn(9, 20)
    torch.testing.assert_close(torch.compile(indices)(x.npu()), indices(x), check_device=False)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.cpu().npu() + x.is_npu,
        lambda x: x + torch.npu.is_available() + torch.npu.device_count(),
        lambda x: x + torch.npu.get_device_name().startswith("Ascend950"),
        pytest.param(
            lambda x: x + torch.ones(2, device=f"npu:{torch.npu.current_device()}"),
            marks=pytest.mark.skipif(
                torch.__version__ < "2.7", reason="dynamo cannot trace torch.accelerator yet"
            ),
        ),
        lambda x: torch.npu.synchronize() or x + 1,
        torch.autocast("npu", dtype=torch.bfloat16)(lambda x: x @ x),
        torch.npu.amp.autocast()(lambda x: x @ x),
    ],
)
def test_dynamo_traces_the_device_api(function):
    x = torch.randn(2, 2, device="npu")
    compiled = torch.compile(lambda x: function(x), backend="aot_eager", fullgraph=True)
    torch.testing.assert_close(compiled(x), function(x))


@pytest.mark.thorough
def test_a_compiled_kernel_keeps_its_place_before_a_record():
    def function(x, event):
        y = x + 1
        event.record()
        return y

    x, event = torch.ones(2, device="npu"), torch.npu.Event()
    y = torch.compile(function)(x, event)
    with torch.npu.stream(torch.npu.Stream()):
        event.wait()
        assert (y * 2).tolist() == [4, 4]


def test_dynamo_traces_streams():
    def function(x, side):
        side.wait_stream(torch.npu.current_stream())
        with torch.npu.stream(side):
            y = x + 1
        torch.npu.current_stream().wait_stream(side)
        return y

    x = torch.ones(2, device="npu")
    before, compiled = torch.npu.current_stream(), torch.compile(function, backend="aot_eager")
    for _ in range(2):  # The second call traces nothing.
        assert compiled(x, torch.npu.Stream()).tolist() == [2, 2]
        assert torch.npu.current_stream() == before


def test_an_unimplemented_wrapper_names_itself():
    with pytest.raises(Exception, match="does not implement inductor's cpp_wrapper"):
        torch.compile(lambda x: x + 1, options={"cpp_wrapper": True})(torch.ones(2).npu())


def llama():
    transformers = pytest.importorskip("transformers")
    config = transformers.LlamaConfig(
        vocab_size=32,
        hidden_size=16,
        intermediate_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
    )
    return transformers.LlamaModel(
        config
    ), lambda model, x: model(x[0, 0].abs().long()).last_hidden_state


def convnet():
    layers = nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(4, 2, 1)
    return nn.Sequential(*layers), lambda model, x: model(x)


@pytest.mark.full
@pytest.mark.parametrize("make", [llama, convnet])
def test_whole_models_match_the_cpu(make):
    model, run = make()
    x, results = torch.randn(2, 3, 8, 8).contiguous(memory_format=torch.channels_last), []
    compiled = torch.compile(copy.deepcopy(model).npu(), fullgraph=True)
    for module, device in ((compiled, "npu"), (model, "cpu")):
        y = run(module, x.to(device))
        results.append([y, *torch.autograd.grad(y.sin().mean(), list(module.parameters()))])
    torch.testing.assert_close(*results, check_device=False, rtol=1e-4, atol=1e-5)


@pytest.mark.full
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_long_sums_do_not_stall(dtype):
    rows = torch.zeros(4096, dtype=torch.long, device="npu")
    reads = [
        lambda x: F.embedding(rows, x),
        lambda x: x[rows],
        lambda x: x.index_select(0, rows),
        lambda x: x.gather(0, rows[:, None].expand(-1, 4)),
        lambda x: F.layer_norm(x.new_ones(4096, 4), [4], None, x[0]),
        lambda x: F.pad(x.t()[None], [0, 4095], "replicate"),
        # From two points: inductor cannot compile this gradient for one, even on the CPU.
        lambda x: F.interpolate(x.repeat(2, 1).t()[None], 4096, mode="linear"),
    ]
    tables = [torch.ones(1, 4, device="npu", dtype=dtype, requires_grad=True) for _ in reads]
    compiled = torch.compile(lambda: [read(x) for read, x in zip(reads, tables)], fullgraph=True)
    results = compiled()
    torch.autograd.backward(results, list(map(torch.ones_like, results)))
    assert [table.grad[0].tolist() for table in tables] == [[4096] * 4] * len(reads)
