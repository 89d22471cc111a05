"""Calls that a card would leave unordered are reported, and ordered ones pass in silence."""

import inspect
import re

import pytest
import torch
import torch.distributed as dist
import torch.nn.functional as F
import torch_npu
from torch.npu import Stream, current_stream, stream

from cann_toolkit import _acl


@pytest.fixture(autouse=True)
def _no_report_is_left():
    torch.npu.synchronize()
    yield
    torch.npu.synchronize()


@pytest.fixture
def hccl():
    dist.init_process_group("hccl", store=dist.HashStore(), rank=0, world_size=1)
    yield
    dist.destroy_process_group()


def race(*words):
    return pytest.raises(
        RuntimeError, match="(?s)missing wait.*" + ".*".join(map(re.escape, words))
    )


def ready(*shape, value=1.0, **options):
    """A tensor that any stream may use."""
    x = torch.full(shape or (64,), value, **{"device": "npu", **options})
    torch.npu.synchronize(x.device)
    return x


def next_line():
    return f"{__file__}:{inspect.currentframe().f_back.f_lineno + 1}"


def test_the_report_names_both_calls():
    x, side, norm = ready(), Stream(), torch.nn.ReLU()
    first = next_line()
    x.mul_(2)
    with stream(side), pytest.raises(RuntimeError) as error:
        second = next_line()
        norm(x)  # The line is ours, not the one inside torch.nn.
    name = f"stream {side.stream_id} of npu:0"
    assert str(error.value).splitlines()[1:5] == [
        f"  first:  aten::mul_ writes self on the default stream of npu:0, at {first}",
        f"  second: aten::relu reads self on {name}, at {second}",
        f"Between them, make {name} wait for the default stream of npu:0, "
        "with wait_stream() or wait_event().",
        "SOFT_NPU_CHECKS=0 turns this check off.",
    ]


def test_backward_is_reported_at_its_line():
    weight, x = ready().requires_grad_(), ready()
    loss = (weight * x).sum()
    torch.npu.synchronize()
    line = next_line()
    loss.backward()
    with stream(Stream()), race(line):
        x.zero_()


def test_the_switch(python):
    program = """
        import torch, torch_npu
        x = torch.ones(4, device="npu")
        with torch.npu.stream(torch.npu.Stream()):
            assert (x + 1).tolist() == [2] * 4
        try:
            with torch.npu.graph(torch.npu.NPUGraph()):
                x.cpu()
        except RuntimeError as error:
            print(error)
    """
    assert "while that is capturing" in python(program, SOFT_NPU_CHECKS="0").stdout


def adam_step(x):
    weight = torch.zeros_like(x)
    weight.grad = x
    torch.optim.Adam([weight]).step()


def c_copy(x):
    acl, y = _acl.library(), torch.empty_like(x)
    if acl.aclrtMemcpyAsync(y.data_ptr(), 8, x.data_ptr(), 8, 3, current_stream().npu_stream):
        raise RuntimeError(_acl.recent_error())


READERS = {
    "operator": lambda x: x + 1,
    "list": lambda x: torch.cat([x, x]),
    "strided": lambda x: x[::2, 1].sum(),
    "item": lambda x: x[0, 0].item(),
    "download": lambda x: x.cpu(),
    "pinned download": lambda x: x.to("cpu", non_blocking=True),
    "other device": lambda x: x.to("npu:1"),
    "resize": lambda x: x.resize_(512, 512),
    "storage resize": lambda x: x.untyped_storage().resize_(1 << 20),
    "fused": lambda x: torch_npu.npu_swiglu(x),
    "cube": lambda x: x @ x,
    "attention": lambda x: F.scaled_dot_product_attention(*[x[None, None]] * 3),
    "adam": adam_step,
    "c": c_copy,
}


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
def test_every_kind_of_work_is_seen(read):
    side = Stream()
    x = ready(256, 256, dtype=torch.float16).neg_()
    with stream(side), race("aten::neg_ writes"):
        read(x)
    x = ready(256, 256, dtype=torch.float16).neg_()
    side.wait_stream(current_stream())
    with stream(side):
        read(x)


@pytest.mark.thorough
def test_compiled_code_is_seen_and_keeps_its_waits():
    def waiting(x):
        torch.npu.synchronize()
        return x * 2 + 1

    plain, x = torch.compile(lambda x: x * 2 + 1), ready()
    with torch._inductor.config.patch(compile_threads=1):
        plain(x)
    x.neg_()
    with stream(Stream()), race("aten::neg_", "cpp_fused"):
        plain(x)
    if torch.__version__ >= "2.13":
        waiting = torch.compile(waiting, backend="aot_eager", fullgraph=True)
        waiting(x)
        x.neg_()
        with stream(Stream()):
            assert waiting(x)[0].item() == 3


def test_a_model_waits_for_the_current_stream_only(tmp_path):
    onnx = pytest.importorskip("onnx")
    import cann_atc

    text = '<ir_version: 8, opset_import: ["" : 17]> g (float[4] x) => (float[4] y) { y = Neg(x) }'
    cann_atc.compile(onnx.parser.parse_model(text), tmp_path / "neg")
    model, x = torch.jit.load(tmp_path / "neg.om"), ready(4)
    assert model(x.mul_(2)).tolist() == [-2] * 4
    with stream(Stream()):
        x.mul_(2)
    with race("aten::mul_", "aclmdlExecute reads input on the host"):
        model(x)


WAITS = {
    "tolist": lambda x: x.tolist(),
    "equal": lambda x: torch.equal(x, x),
    "upload": lambda x: torch.tensor([1.0], device="npu"),
    "pageable": lambda x: torch.empty(64).copy_(x, non_blocking=True),
    "mask": lambda x: x[x > 0],
    "cpu index": lambda x: x[torch.tensor([0])],
    "unique": lambda x: x.unique(),
    "query": lambda x: current_stream().query(),
    "empty_cache": lambda x: (
        torch.accelerator.empty_cache()
        if hasattr(torch.accelerator, "empty_cache")
        else torch.npu.empty_cache()
    ),
}
NO_WAITS = {
    "index": lambda x: x[x.long()],
    "cpu scalar": lambda x: x + torch.tensor(1.0),
    "known size": lambda x: x.long().abs().repeat_interleave(x.long().abs(), output_size=64),
    "pinned": lambda x: x.to("cpu", non_blocking=True),
    "other device": lambda x: torch.npu.synchronize(1),
}


@pytest.mark.parametrize("name", [*WAITS, *NO_WAITS])
def test_which_calls_make_the_host_wait(name):
    x = ready().neg_()
    {**WAITS, **NO_WAITS}[name](x)
    with stream(Stream()):
        if name in WAITS:
            assert (x + 1).tolist() == [0] * 64
        else:
            with race("aten::neg_"):
                x + 1


def test_views_and_shapes_touch_nothing():
    x = ready(1, 1, 8, 8).neg_()
    with stream(Stream()):
        x.unfold(2, 2, 2), x.mT[0].detach(), torch.empty_like(x), torch._fused_sdp_choice(x, x, x)
        with race("aten::neg_"):  # The write was there to be found.
            x + 1


def test_a_copy_between_devices_orders_both_streams():
    x = ready().neg_()
    y = x.to("npu:1")
    x.zero_()
    assert y.tolist() == [-1] * 64


def test_reuse_of_freed_memory():
    def use_aside_and_reuse(protect):
        x, side = ready(), Stream()
        with stream(side):
            x.sum()
        protect(x, side)
        del x
        torch.zeros(64, device="npu")

    with race("aten::sum reads", "writes", "record_stream()"):
        use_aside_and_reuse(lambda x, side: None)
    use_aside_and_reuse(torch.Tensor.record_stream)


def test_a_pinned_source_must_not_change():
    host = torch.ones(64).pin_memory()
    line = next_line()
    host.to("npu", non_blocking=True)
    host[5] = 0
    with race("pinned", line):
        torch.npu.synchronize()

    host.to("npu", non_blocking=True)
    host[6] = 0
    del host  # A destructor cannot raise, so the next call does.
    with race("pinned"):
        torch.ones(1, device="npu")


def test_a_pinned_result_is_nan_until_the_wait(monkeypatch):
    monkeypatch.setenv("SOFT_NPU_STRICT", "1")
    host = ready(value=3.0).to("cpu", non_blocking=True)
    assert host.isnan().all()
    current_stream().synchronize()
    assert host.tolist() == [3] * 64


@pytest.mark.parametrize("strict", "01")
def test_offloading_activations_is_silent(monkeypatch, strict):
    monkeypatch.setenv("SOFT_NPU_STRICT", strict)
    side, buffers = Stream(), [torch.empty(8, 8).pin_memory() for _ in range(8)]

    def pack(tensor):
        host = buffers.pop(0)
        buffers.append(host)
        side.wait_stream(current_stream())
        with stream(side):
            host.copy_(tensor, non_blocking=True)
        tensor.record_stream(side)
        return host

    def unpack(host):
        with stream(side):
            tensor = host.to("npu", non_blocking=True)
        current_stream().wait_stream(side)
        tensor.record_stream(current_stream())
        return tensor

    def gradient(device):
        weight = torch.linspace(-1, 1, 64, device=device).view(8, 8).requires_grad_()
        for _ in range(3):
            (weight.tanh() @ weight).sin().sum().backward()
        return weight.grad.cpu()

    expected = gradient("cpu")
    with torch.autograd.graph.saved_tensors_hooks(pack, unpack):
        torch.testing.assert_close(gradient("npu"), expected)
    with torch.autograd.graph.save_on_cpu(pin_memory=True, device_type="npu"):
        torch.testing.assert_close(gradient("npu"), expected)


def test_a_pinned_loader_that_prefetches_is_silent():
    data, side, total = torch.arange(64.0).view(16, 4), Stream(), ready(4, value=0.0)
    for batch in torch.utils.data.DataLoader(data, batch_size=2, pin_memory=True):
        with stream(side):
            batch = batch.pin_memory().to("npu", non_blocking=True)
        current_stream().wait_stream(side)
        batch.record_stream(current_stream())
        total += batch.sum(0)
    assert total.tolist() == data.sum(0).tolist()


def test_backward_across_streams_is_silent():
    weight, side = ready().requires_grad_(), Stream()
    for _ in range(3):
        side.wait_stream(current_stream())
        with stream(side):
            y = (weight * 3).square()
        current_stream().wait_stream(side)
        y.record_stream(current_stream())
        y.sum().backward()
    assert weight.grad.tolist() == [54] * 64


FINISHES = {
    "wait": lambda work: work.wait(),
    "future": lambda work: work.get_future().wait(),
    "callback": lambda work: work.get_future().then(lambda done: done.value()[0] + 1).wait(),
    "device": lambda work: torch.npu.synchronize(),
    "barrier": lambda work: dist.barrier(),
    "later call": lambda work: dist.all_reduce(torch.ones(1, device="npu")),
    "polling": lambda work: next(filter(None, iter(work.is_completed, None))),
}


@pytest.mark.parametrize("finish", FINISHES.values(), ids=FINISHES)
def test_a_collective_must_be_waited_for(hccl, finish):
    whole = ready(value=0.0)
    work = dist.all_gather_into_tensor(whole, ready().neg_(), async_op=True)
    with race("hccl allgather_base writes", "wait()"):
        whole + 1
    work.wait()

    whole = ready(value=0.0)
    finish(dist.all_gather_into_tensor(whole, ready().neg_(), async_op=True))
    assert whole.tolist() == [-1] * 64


def test_a_collective_orders_only_the_stream_that_waits(hccl):
    x = ready()
    dist.all_reduce(x)
    with stream(Stream()), race("hccl allreduce"):
        x + 1


def test_two_groups_are_not_in_order(hccl):
    x, other = ready(), dist.new_group()
    first = dist.all_reduce(x, async_op=True)
    second = dist.all_reduce(x, async_op=True)
    with race("hccl allreduce", "hccl allreduce"):
        dist.all_reduce(x, group=other)
    assert first.wait() and second.wait()
