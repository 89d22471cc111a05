"""The npu kernels of torch's c10d operators: each checks its call, and submits it as one work."""

from __future__ import annotations

import enum
import functools
import itertools
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from .. import _backend
from .._submit import submit
from . import hccl_rules
from .hccl_agreement import COLLECTIVE_OF
from .hccl_call import POINT_TO_POINT, Call

NAMES = (*COLLECTIVE_OF, *POINT_TO_POINT)


class _Kind(enum.IntEnum):
    """As in csrc/collectives.cpp."""

    COLLECTIVE = 0
    BARRIER = 1
    POINT_TO_POINT = 2


_group_numbers = itertools.count()


@functools.cache
def _stream_id(group_name: str) -> int:
    return _backend.call_operator("hccl_stream", next(_group_numbers))


@torch._disable_dynamo
def run(name: str, *values: Any) -> Any:
    operator = getattr(torch.ops.c10d, name).default
    arguments = dict(zip((argument.name for argument in operator._schema.arguments), values))
    hccl_rules.check(name, arguments)
    tensors = _tensors_in(values)
    device = tensors[0].device
    stream_id = _stream_id(dist.ProcessGroup.unbox(arguments["process_group"]).group_name)
    stream = _backend.stream_handle(device.index, stream_id)

    _backend.call_operator("begin_collective", tensors, device, stream_id)
    reads, writes = map(_tensors_in, _operands(name, arguments))
    # Nobody holds the work of a call that runs later, so that call must wait for it itself.
    carry_out = _complete if _backend.stream_defers_work(stream) else _start
    transfer = submit(f"hccl {name.strip('_')}", stream, reads, writes, carry_out, name, arguments)
    outputs = _tensors_in(values[0])
    work = _backend.call_operator(
        "end_collective", _kind(name), transfer, outputs, tensors, device, stream_id
    )
    return (values[0], work) if len(operator._schema.returns) == 2 else work


def _tensors_in(tree: Any) -> list[Tensor]:
    """Faster than `tree_leaves`, which counts for a small collective."""
    if isinstance(tree, (list, tuple)):
        return [tensor for branch in tree for tensor in _tensors_in(branch)]
    return [tree] if isinstance(tree, Tensor) else []


def _kind(name: str) -> _Kind:
    if name in POINT_TO_POINT:
        return _Kind.POINT_TO_POINT
    return _Kind.BARRIER if name == "barrier" else _Kind.COLLECTIVE


def _operands(name: str, arguments: dict[str, Any]) -> tuple[Any, Any]:
    """What a collective reads and what it writes. The schemas of c10d do not say."""
    first, *others = arguments.values()
    if name == "barrier":
        return (), ()
    if name == "send":
        return first, ()
    if name in ("broadcast_", "reduce_"):
        is_root = (
            dist.ProcessGroup.unbox(arguments["process_group"]).rank() == arguments["root_rank"]
        )
        is_source = is_root if name == "broadcast_" else not is_root
        if is_source:
            return first, ()
    return others, first


def _start(name: str, arguments: dict[str, Any]) -> Any:
    """Gives gloo's work, or None if the call has finished."""
    with torch.no_grad(), _backend.waiving_refusals():
        return Call(name, dict(arguments)).run()


def _complete(name: str, arguments: dict[str, Any]) -> None:
    if (transfer := _start(name, arguments)) is not None:
        transfer.wait()
