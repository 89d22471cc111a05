"""The npu kernels of torch's c10d operators: each checks its call, and submits it as one work."""

from __future__ import annotations

import functools
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor
from torch.utils._pytree import tree_map_only

from cann_toolkit._patching import patch

from .. import _backend
from .._submit import submit
from . import hccl_rules
from .hccl_agreement import COLLECTIVE_OF
from .hccl_call import POINT_TO_POINT, Call

NAMES = (*COLLECTIVE_OF, *POINT_TO_POINT)


def _on_device(results: Any) -> Any:
    return tree_map_only(Tensor, _backend.device_view, results)


@functools.cache
def _mend_works() -> None:
    """gloo reports its host views as results, and a composed call's work has only a future."""
    work_class: Any = dist.Work
    result, get_future, is_completed = (
        work_class.result,
        work_class.get_future,
        work_class.is_completed,
    )

    def has_value(work: Any) -> bool:
        try:
            return get_future(work).done()
        except RuntimeError:  # Not every work has a future.
            return False

    def future_on_device(work: Any) -> Any:
        return get_future(work).then(lambda future: _on_device(future.value()))

    def is_done(work: Any) -> bool:
        return is_completed(work) or has_value(work)

    def result_on_device(work: Any) -> Any:
        only_in_future = has_value(work) and not is_completed(work)
        return _on_device(get_future(work).value() if only_in_future else result(work))

    patch("torch.distributed:Work", "get_future", future_on_device, "hccl gives npu tensors")
    patch("torch.distributed:Work", "result", result_on_device, "hccl gives npu tensors")
    patch("torch.distributed:Work", "is_completed", is_done, "some hccl works have only a future")


@torch._disable_dynamo
def run(name: str, *values: Any) -> Any:
    _mend_works()
    operator = getattr(torch.ops.c10d, name).default
    arguments = dict(zip((argument.name for argument in operator._schema.arguments), values))
    hccl_rules.check(name, arguments)
    reads, writes = _operands(name, arguments)
    work = submit(f"hccl {name.strip('_')}", reads, writes, lambda: _start(name, arguments))
    return (values[0], work) if len(operator._schema.returns) == 2 else work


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
    with torch.no_grad(), _backend.waiving_refusals():
        return Call(name, dict(arguments)).run()
