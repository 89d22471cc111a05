"""A capture runs nothing, a replay does what the calls would, and a card's refusals hold."""

import copy
import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import torch.distributed as dist
import torch.nn.functional as F
import torch_npu
from torch import nn, npu

from soft_npu._npu import _auto_dispatch


@pytest.fixture(autouse=True)
def _nothing_is_left_capturing_or_paused():
    yield
    npu.synchronize()


def full(value, *shape):
    return torch.full(shape or (2, 8), float(value), device="npu")


def value_of(x):
    (value,) = set(x.flatten().tolist())
    return value


def captured(function, **options):
    graph = npu.NPUGraph()
    with npu.graph(graph, **options):
        result = function()
    return graph, result


def test_a_capture_runs_nothing():
    x, scalar = full(0), torch.tensor(1.0)
    graph, seen = captured(lambda: (x.add_(scalar), npu.is_current_stream_capturing()))
    assert seen[0] is x and seen[1] and not npu.is_current_stream_capturing()
    assert value_of(x) == 0
    scalar.fill_(100)  # A CPU scalar was read at the capture.
    graph.replay()
    graph.replay()
    assert value_of(x) == 2


def batch_norm(x, y):
    mean, variance = y[0].clone(), y[1].abs()
    return F.batch_norm(x, mean, variance, training=True), mean, variance


PROGRAMS = {
    "arithmetic": lambda x, y: ((x + y * 0.3 - 2) / y.abs().add(1)).sub_(x, alpha=0.7),
    "unary": lambda x, y: F.silu(x.sin() + y.cos()).exp().sqrt().rsqrt().tanh().neg().relu(),
    "in place": lambda x, y: x.clone().mul_(y).sigmoid_().reciprocal_().relu_().div_(3),
    "broadcast": lambda x, y: (x.T * y[0, :1], x[:, :1] / y[0, 0], x * y.float()),
    "rounding": lambda x, y: (x.div(y, rounding_mode="floor"), x.long() + 1, x > 0),
    "divisors": lambda x, y: x.long() // y.long().abs().add(1),
    "reductions": lambda x, y: (x.sum(), x.mean(1), *x.max(0), x.softmax(-1), *x.topk(2)),
    "products": lambda x, y: F.linear(x, y, y[:, 0]),
    "cube": lambda x, y: x.repeat(32, 16) @ y.repeat(32, 16).T,
    "indices": lambda x, y: (
        F.embedding(x.argmax(0), y),
        y[x.argsort(0)],
        x.gather(1, y.argsort()),
    ),
    "scatter": lambda x, y: x.clone().index_add_(0, y.argmax(1) // 2, y),
    "layout": lambda x, y: (torch.cat([x, y.flip(0)]).T.contiguous(), x.to(torch.int8), x.tril()),
    "resized out": lambda x, y: torch.add(x, y, out=x.new_empty(0)),
    "factories": lambda x, y: torch.arange(16, device="npu") + torch.eye(16, device="npu"),
    "norms": lambda x, y: (F.layer_norm(x, (16,)), *batch_norm(x, y)),
    "convolution": lambda x, y: F.max_pool2d(F.conv2d(x[None, None], y[None, None, :3, :3]), 2),
    "attention": lambda x, y: F.scaled_dot_product_attention(x[None, None], *[y[None, None]] * 2),
    "lists": lambda x, y: torch._foreach_mul([x, y], 2),
    "fused": lambda x, y: torch_npu.npu_swiglu(x * 2) + 1,
}


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize("program", PROGRAMS.values(), ids=PROGRAMS)
def test_a_replay_has_the_bits_of_the_calls(program, dtype):
    x, y = torch.full((2, 8, 16), torch.nan, dtype=dtype, device="npu")
    graph, results = captured(lambda: program(x, y))
    for _ in range(2):
        x.normal_(std=3)
        y.normal_(std=3)
        graph.replay()
        expected = program(x, y)
        torch.testing.assert_close(results, expected, rtol=0, atol=0, check_stride=True)


def python_calls(run):
    calls = []
    sys.setprofile(lambda frame, event, _: calls.append(event))
    run()
    sys.setprofile(None)
    return len(calls)


def test_a_replay_needs_no_python_and_no_device_memory():
    x = full(1)
    graph, _ = captured(
        lambda: [F.layer_norm(torch_npu.npu_swiglu(x + i), (4,)) for i in range(20)]
    )
    empty, _ = captured(lambda: None)

    before = npu.memory_stats()
    assert python_calls(graph.replay) == python_calls(empty.replay)
    assert npu.memory_stats() == before


def test_a_training_step():
    eager = nn.Sequential(nn.Linear(8, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.Linear(8, 3)).npu()
    graphed = copy.deepcopy(eager)
    x, target = torch.randn(4, 8, device="npu"), torch.tensor([0, 2, 1, 0], device="npu")

    def step(model, optimizer):
        optimizer.zero_grad()
        F.cross_entropy(model(x), target).backward()
        optimizer.step()

    pairs = [
        (model, torch.optim.Adam(model.parameters(), capturable=True)) for model in (eager, graphed)
    ]
    for pair in pairs:
        step(*pair)
    graph, _ = captured(lambda: step(*pairs[1]))
    for _ in range(3):
        x.normal_()
        step(*pairs[0])
        graph.replay()
    torch.testing.assert_close(graphed.state_dict(), eager.state_dict(), rtol=0, atol=0)


def test_random_operators_draw_at_each_replay():
    def draw():
        return torch.rand(8, device="npu"), F.dropout(full(1)), full(1).multinomial(3, True)

    npu.manual_seed(5)
    expected = [draw(), draw()]
    npu.manual_seed(5)
    graph, results = captured(draw)
    for numbers in expected:
        graph.replay()
        torch.testing.assert_close(results, numbers)


def test_a_pool_is_reused_only_by_its_own_captures():
    x, pool = full(1, 1 << 16), npu.graph_pool_handle()
    npu.empty_cache()
    reserved = npu.memory_reserved()

    def chain():
        y = x
        for _ in range(10):
            y = y + 1
        return y

    first, y = captured(chain, pool=pool)
    npu.empty_cache()
    assert first.pool() == pool and npu.memory_reserved() - reserved == 2 * x.nbytes
    second, z = captured(lambda: y * 2, pool=pool)
    npu.empty_cache()
    assert npu.memory_reserved() - reserved == 2 * x.nbytes
    weak, bystanders = torch_npu._C._weak_ref_tensor(z), [full(9, 1 << 16) for _ in range(3)]
    del z
    first.replay()
    second.replay()
    assert value_of(weak) == 22 and list(map(value_of, bystanders)) == [9] * 3
    first.reset()
    second.reset()
    assert value_of(y) == 11  # A live tensor outlasts its pool.
    y = bystanders = None
    npu.empty_cache()
    assert npu.memory_reserved() == reserved


def test_a_graph_does_not_keep_outside_memory():
    inputs = [full(1)]
    graph, _ = captured(lambda: inputs[0] + 1)
    allocated = npu.memory_allocated()
    inputs.clear()
    assert npu.memory_allocated() < allocated
    with pytest.raises(
        RuntimeError, match="replay of aten::add: the memory of self has been freed"
    ):
        graph.replay()


def test_an_error_in_a_replay_is_raised():
    x, index = full(1), torch.zeros(1, dtype=torch.long, device="npu")
    graph, y = captured(lambda: x.index_select(0, index))
    index.fill_(7)
    with pytest.raises(RuntimeError, match="aten::index_select: index out of range"):
        graph.replay()
    index.fill_(1)
    graph.replay()
    assert value_of(y) == 1


def aside(work, join=True):
    side = npu.Stream()
    side.wait_stream(npu.current_stream())
    with npu.stream(side):
        work()
    if join:
        npu.current_stream().wait_stream(side)


def test_other_streams_pinned_copies_and_collectives_are_captured():
    x, whole = full(0), full(0)
    source, result = torch.ones(2, 8).pin_memory(), torch.zeros(2, 8).pin_memory()

    def step():
        x.copy_(source, non_blocking=True)
        aside(lambda: x.mul_(2))
        dist.all_gather_into_tensor(whole, x + 1)
        result.copy_(whole, non_blocking=True)

    dist.init_process_group("hccl", store=dist.HashStore(), rank=0, world_size=1)
    try:
        graph, _ = captured(step, stream=npu.Stream())
        assert value_of(whole) == value_of(result) == 0
        for value in 3, 5:
            source.fill_(value)
            graph.replay()
            npu.synchronize()
            assert value_of(result) == 2 * value + 1
    finally:
        dist.destroy_process_group()


@pytest.mark.thorough
def test_compiled_code_is_captured():
    compiled, x = torch.compile(lambda x: (x * 2 + 1) @ x.T), full(1)
    with torch._inductor.config.patch(compile_threads=1):
        compiled(x)
    graph, y = captured(lambda: compiled(x))
    empty, _ = captured(lambda: None)
    x.fill_(2)
    assert python_calls(graph.replay) == python_calls(empty.replay)
    assert value_of(y) == 80


def test_missing_waits_within_and_around_a_graph():
    x = full(1)

    def racing():
        aside(lambda: x.mul_(2), join=False)
        x + 1

    with pytest.raises(RuntimeError, match=r"(?s)missing wait.*aten::mul_.*aten::add"):
        captured(racing, stream=npu.Stream())
    graph, y = captured(lambda: x + 1)
    graph.replay()
    with (
        npu.stream(npu.Stream()),
        pytest.raises(RuntimeError, match="a replay of aten::add writes"),
    ):
        y.sum()


class Layer:
    """What a server captures for each layer: an external wait, and then a task group."""

    def __init__(self):
        self.x, self.out, self.event = full(1), full(0), npu.ExternalEvent()
        self.updates = npu.Stream()
        self.graph, self.y = captured(self.forward)

    def forward(self):
        self.event.wait()
        self.event.reset()
        npu.graph_task_group_begin(npu.current_stream())
        torch.mul(self.x + 0, 1, out=self.out)
        self.group = npu.graph_task_group_end(npu.current_stream())
        return self.out * 10

    def update(self, factor):
        with npu.stream(self.updates):
            npu.graph_task_update_begin(self.updates, self.group)
            torch.mul(self.x + 0, factor, out=self.out)
            npu.graph_task_update_end(self.updates)
            self.event.record()


def test_an_update_may_come_before_or_after_the_replay():
    layer = Layer()
    layer.update(2)
    layer.graph.replay()
    assert value_of(layer.y) == 20
    allocated = npu.memory_allocated(), npu.memory_reserved()
    for factor in 3, 4:
        layer.graph.replay()
        layer.update(factor)
        assert value_of(layer.y) == 10 * factor
    assert (npu.memory_allocated(), npu.memory_reserved()) == allocated


def test_work_behind_a_paused_replay_waits_for_it():
    layer, side = Layer(), npu.Stream()
    layer.graph.replay()
    first = torch_npu.npu_swiglu(layer.y + 1)  # Its input is freed before it runs.
    side.wait_stream(npu.current_stream())
    with npu.stream(side):
        second = first * 2
        done = side.record_event()
    layer.graph.replay()
    assert not done.query() and not side.query()
    for wait in npu.synchronize, done.synchronize, layer.y.cpu, layer.y.nonzero:
        with pytest.raises(RuntimeError, match="A card would hang here"):
            wait()
    layer.update(2)
    assert done.query() and not npu.current_stream().query()  # One record serves one wait.
    with ThreadPoolExecutor(1) as pool:
        pool.submit(layer.update, 3).result()
    assert (value_of(second), value_of(layer.y)) == (pytest.approx(2 * 21 * 21), 30)


def test_an_update_must_match_its_group(tmp_path):
    layer, updates = Layer(), npu.Stream()
    with npu.stream(updates):
        npu.graph_task_update_begin(updates, layer.group)
        layer.out.neg_()
        with pytest.raises(
            RuntimeError, match=r'has the tasks \["aten::neg_"\], but the group has'
        ):
            npu.graph_task_update_end(updates)
    layer.graph.debug_dump(tmp_path / "graph.json")
    assert json.loads((tmp_path / "graph.json").read_text()) == [
        {"step": "wait"},
        {"step": "reset"},
        {"step": "run", "tasks": ["aten::add", "aten::mul"]},
        {"step": "run", "tasks": ["aten::mul"]},
    ]
    layer.graph.reset()
    with pytest.raises(RuntimeError, match="graph was destroyed"):
        npu.graph_task_update_begin(updates, layer.group)


def test_auto_dispatch(monkeypatch):
    monkeypatch.setattr(_auto_dispatch, "UPDATABLE", {"npu_fusion_attention", "lerp"})
    q, out = torch.randn(2, 6, 1, 16, device="npu")

    def attend(q, actual_seq_qlen):
        lengths = {"actual_seq_qlen": actual_seq_qlen, "actual_seq_kvlen": [3, 6]}
        return torch_npu.npu_fusion_attention(q, q, q, 1, "TND", **lengths)[0]

    def step(weight=0.5, actual_seq_qlen=(3, 6)):
        return attend(torch.lerp(q, q * 2, weight, out=out), actual_seq_qlen) + 1

    graph, y = captured(step, auto_dispatch_capture=True)
    for values in (
        [{"weight": 0.1, "actual_seq_qlen": [1, 6]}],
        [{"weight": 2}, {"actual_seq_qlen": [4, 6]}],
    ):
        graph.replay()
        graph.update(values)
        torch.testing.assert_close(y, step(**{**values[0], **values[-1]}))
    with pytest.raises(
        RuntimeError, match="has 3 dicts, but must have 1, or one for each of the graph's 2"
    ):
        graph.update([{}] * 3)
    with pytest.raises(RuntimeError, match="no updatable operator has an argument 'wait'"):
        graph.update([{"wait": 1}])
    with pytest.raises(RuntimeError, match="auto_dispatch_capture=True"):
        captured(step)[0].update([{}])


def test_graphed_callables_train():
    eager = nn.Sequential(nn.Linear(8, 8), nn.Sequential(nn.Tanh(), nn.Linear(8, 2))).npu()
    parts = tuple(copy.deepcopy(eager))
    samples = (full(0),), (full(0).requires_grad_(),)
    graphed = nn.Sequential(*npu.make_graphed_callables(parts, samples))
    for _ in range(3):  # The gradients add up.
        x = torch.randn(2, 8, device="npu")
        for model in eager, graphed:
            model(x).square().sum().backward()
    for ours, theirs in zip(graphed.parameters(), eager.parameters()):
        torch.testing.assert_close(ours.grad, theirs.grad)
    assert graphed.eval()(full(1, 5, 8)).shape == (5, 2)

    function = npu.make_graphed_callables(lambda a, b: {"sum": a + b}, (full(0), full(0)))
    assert value_of(function(full(1), full(2))["sum"]) == 3


def test_graphed_callables_refuse():
    hooked = nn.ReLU()
    hooked.register_forward_hook(lambda *_: None)
    with pytest.raises(RuntimeError, match="no hooks"):
        npu.make_graphed_callables(hooked, (full(0),))
    with pytest.raises(RuntimeError, match="only tensors"):
        npu.make_graphed_callables(torch.add, (full(0), 1))
    with torch.autocast("npu"), pytest.raises(RuntimeError, match="cache_enabled=False"):
        npu.make_graphed_callables(torch.neg, (full(0),))


def swallow_a_refusal(x):
    with pytest.raises(RuntimeError):
        x.cpu()


def wait_for_the_default_stream(x):
    npu.current_stream().wait_stream(npu.default_stream())


REFUSED = {
    "item": (lambda x: x[0, 0].item(), "while that is capturing"),
    "print": (str, "while that is capturing"),
    "pageable": (lambda x: x.copy_(torch.ones(8), non_blocking=True), "not pinned"),
    "mask": (lambda x: x[x > 0], "while that is capturing"),
    "empty_cache": (lambda x: npu.empty_cache(), "while that is capturing"),
    "event": (lambda x: npu.current_stream().record_event().query(), "recorded in a graph's"),
    "outside event": (wait_for_the_default_stream, "recorded outside"),
    "default joins": (
        lambda x: npu.default_stream().wait_stream(npu.current_stream()),
        "cannot join",
    ),
    "unjoined": (lambda x: aside(x.neg_, join=False), "107025"),
    "spoilt": (swallow_a_refusal, "507903"),
    "twice": (lambda x: npu.NPUGraph().capture_begin(), "107027"),
    "open group": (lambda x: npu.graph_task_group_begin(npu.current_stream()), "107033"),
    "seed": (lambda x: torch.manual_seed(1), "cannot get a new seed"),
    "optimizer": (lambda x: torch.optim.Adam([x]).step(), "capturable=True"),
    "shapes": (lambda x: x + x.T, "must match"),
}


@pytest.mark.parametrize(("action", "message"), REFUSED.values(), ids=REFUSED)
def test_refusals_while_capturing(action, message):
    x, graph = full(1), npu.NPUGraph()
    with pytest.raises(RuntimeError, match=message), npu.graph(graph, stream=npu.Stream()):
        action(x)
    assert npu.current_stream() == npu.default_stream() and value_of(x) == 1


def test_calls_out_of_turn(monkeypatch):
    graph = npu.NPUGraph()
    with pytest.raises(RuntimeError, match="no finished capture"):
        graph.replay()
    with pytest.raises(RuntimeError, match="cannot be captured on the default stream"):
        graph.capture_begin()
    with npu.graph(graph):
        pass
    with pytest.raises(RuntimeError, match=r"call reset\(\) first"), npu.graph(graph):
        pass
    graph.reset()
    monkeypatch.setenv("TASK_QUEUE_ENABLE", "2")
    with pytest.raises(RuntimeError, match="TASK_QUEUE_ENABLE"), npu.graph(graph):
        pass
    assert npu.current_stream() == npu.default_stream()
