"""Every operator against the faster of eager torch and torch.compile, on CPU tensors."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

import torch

import cann_ops_nn  # noqa: F401
from benchmarks import _section
from benchmarks._figures import OURS, Row
from benchmarks._measure import THREADS, Turns, make_malloc_keep_memory, take_turns
from tests.operators._contract import tensors_of
from tests.operators._folders import all_operators

_PEERS = ("eager", "compiled")
_SECONDS = 0.3  # For each row. The pass with default malloc gets half.
_FEW_ROWS = 16  # Up to here a call is bound by its overhead or its weights, as in decoding.
_PLAIN_PRODUCT = "Cube "  # Such a workload is a square product, of the type that it names.
_PRODUCTS = re.compile(
    f"{_PLAIN_PRODUCT}|mat_?mul|gemm_|attention(?!_update)|indexer|flat_quant|rotate_quant"
)


class _Case:
    """One workload at one size. It keeps the compiled peer between passes, but no tensor."""

    def __init__(self, operator: Any, workload: Any, size: int) -> None:
        self.operator = operator
        self.workload = workload
        self.size = size
        self.compiled = torch.compile(workload.formula, dynamic=False)

    def prepare(self) -> tuple[str, dict[str, Callable[[], Any]], int]:
        """The label, the contenders, and the bytes that a call reads and writes."""
        torch.manual_seed(0)
        call, backward = self.workload.make(self.size), self.workload.backward
        operator = self.operator
        results = tensors_of(call.npu()(operator.function))
        moved = [*call.tensors(), *results, *operator.written(call)]
        if backward:  # It reads the inputs again and a gradient, and writes the inputs' gradients.
            moved += [*moved, *call.tensors()]
        contenders = {
            OURS: self._runner(operator.function, call.npu()),
            "eager": self._runner(self.workload.formula, operator.with_own_outputs(call)),
            "compiled": self._runner(self.compiled, operator.with_own_outputs(call)),
        }
        label = f"{self.workload.name} {'x'.join(map(str, call.tensors()[0].shape))}"
        return label, contenders, sum(tensor.nbytes for tensor in moved)

    def _runner(self, function: Callable[..., Any], call: Any) -> Callable[[], Any]:
        args, kwargs = call.args, call.kwargs
        if written := self.operator.written(call):
            return lambda: (function(*args, **kwargs), written)
        if not self.workload.backward:
            return lambda: function(*args, **kwargs)
        leaves = [t.requires_grad_() for t in call.tensors() if t.is_floating_point()]
        grad = torch.ones_like(tensors_of(function(*args, **kwargs))[0])
        return lambda: torch.autograd.grad(tensors_of(function(*args, **kwargs))[0], leaves, grad)


def _copy_of(byte_count: int) -> Callable[[], Any]:
    """Reads half of the bytes and writes the other half, in memory that has been touched."""
    source, target = (torch.ones(max(byte_count // 8, 1), device="npu") for _ in range(2))
    return lambda: target.copy_(source)


def _require_same_work(label: str, contenders: dict[str, Callable[[], Any]]) -> None:
    """A loose comparison, since the peer may round as it likes; the tests hold the exact one."""
    ours = tensors_of(contenders[OURS]())[0].cpu()
    for name in _PEERS:
        theirs = tensors_of(contenders[name]())[0].reshape(ours.shape)
        if ours.is_floating_point():
            # A filter for sampling marks what it rejects with minus infinity.
            got, want = (t.float().masked_fill(t.float().isneginf(), 0) for t in (ours, theirs))
            error = (got - want).norm() / want.norm()
        else:
            error = (ours.long() != theirs.long()).float().mean()
        if not error < 0.1:
            sys.exit(f"{label}: the {name} formula gives other values (error {error:.2g})")


def _cases(options: _section.Options) -> list[_Case]:
    """Each size costs a compilation of the peer, so the middle ones run only on request."""
    workloads = [(op, work) for op in all_operators() for work in op.workloads]
    return [
        _Case(operator, work, size)
        for operator, work in workloads
        if options.wants(work.name)
        for size in work.rows
        if options.words or size == max(work.rows) or size <= _FEW_ROWS
    ]


def _with_default_malloc(case: _Case, seconds: float) -> Turns:
    label, contenders, _ = case.prepare()
    print(f"          default malloc: {label}", file=sys.stderr, flush=True)
    return take_turns(contenders, seconds, rivals=_PEERS)


def _like_for_like(case: _Case, seconds: float) -> Row:
    label, contenders, byte_count = case.prepare()
    _require_same_work(label, contenders)
    contenders["copy"] = _copy_of(byte_count)
    turns = take_turns(contenders, seconds, least_turns=6, rivals=_PEERS)
    copy = min(turns.pop("copy"))
    name = case.workload.name
    row = {"table": "operators", "label": label, "turns": turns, "copy": copy}
    row["is_product"] = bool(_PRODUCTS.search(name))
    if name.startswith(_PLAIN_PRODUCT):
        row.update(dtype=name.removeprefix(_PLAIN_PRODUCT), flops=2 * case.size**3)
    return row


def measure(options: _section.Options) -> Iterator[Row]:
    torch.set_num_threads(THREADS)
    cases = _cases(options)
    # Workloads share formulas, and past this limit a peer would silently run uncompiled.
    torch._dynamo.config.cache_size_limit = 256
    seconds = _SECONDS * options.patience
    defaults = [None if options.brief else _with_default_malloc(c, seconds / 2) for c in cases]
    make_malloc_keep_memory()
    for case, default in zip(cases, defaults):
        yield {**_like_for_like(case, seconds), "default_malloc": default}


if __name__ == "__main__":
    _section.main(measure, __doc__)
