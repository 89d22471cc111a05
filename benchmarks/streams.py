"""What the check for missing waits costs, and what a graph's replay saves."""

from __future__ import annotations

import contextlib
import ctypes
import time
from collections.abc import Callable, Iterator

import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch_npu import npu  # type: ignore[attr-defined]

from benchmarks import _section
from benchmarks._figures import Row
from benchmarks._measure import THREADS, seconds_of, take_turns
from cann_toolkit import _acl

Work = Callable[[], object]

_SECONDS = 3.0
_LEAST_PAIRS = 4
_CALLS = 1000
_UNWAITED_CALLS = 100_000


def _model() -> nn.Module:
    """Small, so that the calls' own cost is not lost in their arithmetic."""
    layer = nn.TransformerEncoderLayer(128, 4, 512, dropout=0, batch_first=True)
    return nn.TransformerEncoder(layer, 2, enable_nested_tensor=False).to("npu")


def _stepper(model: nn.Module, batch: Callable[[], Tensor]) -> Work:
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5)

    def step() -> None:
        model(batch()).square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def _resident_batch() -> Callable[[], Tensor]:
    batch = torch.randn(8, 64, 128, device="npu")
    return lambda: batch


@contextlib.contextmanager
def _one_stream() -> Iterator[Work]:
    yield _stepper(_model(), _resident_batch())


@contextlib.contextmanager
def _two_streams() -> Iterator[Work]:
    host, side = torch.randn(8, 64, 128).pin_memory(), npu.Stream()

    def upload() -> Tensor:
        with npu.stream(side):
            batch = host.to("npu", non_blocking=True).mul_(0.5)
        npu.current_stream().wait_stream(side)
        batch.record_stream(npu.current_stream())
        return batch

    yield _stepper(_model(), upload)


@contextlib.contextmanager
def _ddp() -> Iterator[Work]:
    dist.init_process_group("hccl", store=dist.HashStore(), rank=0, world_size=1)
    yield _stepper(nn.parallel.DistributedDataParallel(_model()), _resident_batch())
    dist.destroy_process_group()


@contextlib.contextmanager
def _small_calls() -> Iterator[Work]:
    x, y = (torch.ones(16, device="npu") for _ in range(2))

    def calls() -> None:
        for _ in range(_CALLS):
            x + y

    yield calls


_CHECKED = {
    "A training step on one stream": _one_stream,
    f"{_CALLS} calls of a small operator": _small_calls,
    "A training step with a second stream and a pinned batch": _two_streams,
    "A training step with DDP, on one rank": _ddp,
}


def _seconds_with_checks(are_on: bool, work: Work) -> float:
    npu.synchronize()
    _acl.library().softNpuSetChecks(are_on)
    return seconds_of(work)


def _pairs(work: Work, seconds: float) -> list[list[float]]:
    """Pairs of times, with the checks on and off. They take it in turns to go first."""
    for _ in range(3):
        work()
    pairs: list[list[float]] = []
    deadline = time.perf_counter() + seconds
    while len(pairs) < _LEAST_PAIRS or time.perf_counter() < deadline:
        pairs.append([_seconds_with_checks(are_on, work) for are_on in (True, False)])
        pairs.append([_seconds_with_checks(are_on, work) for are_on in (False, True)][::-1])
    return pairs


class _Mallinfo(ctypes.Structure):
    _NAMES = "arena ordblks smblks hblks hblkhd usmblks fsmblks uordblks fordblks keepcost"
    _fields_ = tuple((name, ctypes.c_size_t) for name in _NAMES.split())


def _bytes_in_use() -> int:
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = _Mallinfo
    info = mallinfo()
    return info.uordblks + info.hblkhd


def _growth() -> list[int]:
    """The bytes that malloc has gained after each tenth of the calls, none of which waits."""
    cache, side = torch.zeros(_UNWAITED_CALLS // 2, 2, device="npu"), npu.Stream()
    npu.synchronize()
    start, gains = _bytes_in_use(), []
    for tenth in range(10):
        for row in range(tenth * len(cache) // 10, (tenth + 1) * len(cache) // 10):
            cache[row].neg_()  # Each call touches new bytes, as decoding does.
            side.wait_stream(npu.current_stream())
            with npu.stream(side):
                cache[row] + 1
        gains.append(_bytes_in_use() - start)
    return gains


def _replay(name: str, step: Callable[[Tensor], Tensor], operators: int, seconds: float) -> Row:
    x = torch.randn(16, 16, device="npu")

    def calls() -> Tensor:
        y = x
        for _ in range(_CALLS // operators):
            y = step(y)
        return y

    graph = npu.NPUGraph()
    with npu.graph(graph):
        result = calls()
    graph.replay()
    if not torch.equal(result, calls()):
        raise SystemExit(f"the replay of {name} gives other values than the calls")
    turns = take_turns({"ours": graph.replay, "calls": calls}, seconds)
    return {"table": "replay", "label": f"{_CALLS} operators: {name}", "turns": turns}


def measure(options: _section.Options) -> Iterator[Row]:
    torch.set_num_threads(THREADS)
    torch.manual_seed(0)
    seconds = _SECONDS * options.patience
    for label in filter(options.wants, _CHECKED):
        with _CHECKED[label]() as work:
            yield {"table": "checks", "label": label, "pairs": _pairs(work, seconds)}
    if options.wants("memory"):
        label = f"{_UNWAITED_CALLS} calls on two streams"
        yield {"table": "check-memory", "label": label, "gains": _growth()}
    if options.wants("replay"):
        torch.set_num_threads(1)  # Or some kernels would mostly wait for their second thread.
        weight = torch.randn(16, 16, device="npu")
        yield _replay("element-wise", lambda y: (y * 0.5 + weight).tanh().relu(), 4, seconds)
        yield _replay("products and softmax", lambda y: (y @ weight).softmax(-1), 2, seconds)


if __name__ == "__main__":
    _section.main(measure, __doc__)
