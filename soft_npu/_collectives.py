"""The npu kernels of torch's c10d operators.

Most hand host views to gloo and return its work as it is. What gloo lacks in some torch release
(averages, uneven lists, strided tensors) is composed here, and has finished when the call returns.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only

from . import _backend

_POINT_TO_POINT = ("send", "recv_", "recv_any_source_")
_GATHER_INTO_ONE = ("_allgather_base_", "allgather_into_tensor_coalesced_")
NAMES = (
    *("allreduce_", "allreduce_coalesced_", "reduce_"),
    *("reduce_scatter_", "_reduce_scatter_base_", "reduce_scatter_tensor_coalesced_"),
    *("allgather_", "allgather_coalesced_", *_GATHER_INTO_ONE),
    *("broadcast_", "gather_", "scatter_", "alltoall_", "alltoall_base_", "barrier"),
    *_POINT_TO_POINT,
)

_OPS: Any = dist.ReduceOp.RedOpType
_REFUSED = (_OPS.BAND, _OPS.BOR, _OPS.BXOR)
# gloo moves only some dtypes; any other travels as one of the same width.
_CARRIERS = {1: torch.uint8, 2: torch.float16, 4: torch.float32, 8: torch.float64}
_NATIVE = {*_CARRIERS.values(), torch.bfloat16, torch.int8, torch.int32, torch.int64}


def _stand_for(scratch: Tensor, outputs: list[Tensor]) -> Tensor:
    """Marks a tensor that gloo will report as its result in place of `outputs`."""
    scratch._hccl_outputs = outputs  # type: ignore[attr-defined]
    return scratch


def _on_device(results: Any) -> Any:
    if not isinstance(results, list):
        return results
    outputs = [output for item in results for output in getattr(item, "_hccl_outputs", [item])]
    return tree_map_only(Tensor, _backend.device_view, outputs)


@functools.cache
def _report_results_on_device() -> None:
    """A work's results are the host views that gloo was given, until this turns them back."""
    work_class: Any = dist.Work
    result, get_future = work_class.result, work_class.get_future
    work_class.result = lambda work: _on_device(result(work))
    work_class.get_future = lambda work: get_future(work).then(lambda f: _on_device(f.value()))


@torch._disable_dynamo
def run(name: str, *values: Any) -> Any:
    _report_results_on_device()
    operator = getattr(torch.ops.c10d, name).default
    arguments = dict(zip((argument.name for argument in operator._schema.arguments), values))
    _check_devices(name, arguments)
    call = _Call(name, arguments)
    with torch.no_grad():
        work = call.run(operator)
    return (values[0], work) if len(operator._schema.returns) == 2 else work


def _check_devices(name: str, arguments: dict[str, Any]) -> None:
    for argument, value in arguments.items():
        for tensor in tree_leaves(value):
            if isinstance(tensor, Tensor) and tensor.device.type != "npu":
                raise RuntimeError(
                    f"hccl {name.strip('_')}: {argument} is on {tensor.device}, but must be on npu"
                )


def _host_group(boxed: Any) -> dist.ProcessGroup:
    """A group with the same connections, that takes CPU tensors."""
    group = dist.ProcessGroup.unbox(boxed)
    host = dist.ProcessGroup(dist.HashStore(), group.rank(), group.size())
    backend = group._get_backend(torch.device("npu"))
    host._register_backend(torch.device("cpu"), dist.ProcessGroup.BackendType.CUSTOM, backend)
    return host


class _Call:
    """One collective. The first argument of each is what it writes, the next what it reads."""

    def __init__(self, name: str, arguments: dict[str, Any]) -> None:
        self.name = name
        self.group = _host_group(arguments["process_group"])
        self.reduce_op = arguments.get("reduce_op")
        self.timeout = arguments.get("timeout", -1)
        self.average = False
        if self.reduce_op is not None:
            kind = _OPS(self.reduce_op.op())
            if kind in _REFUSED:
                raise RuntimeError(f"Cannot use ReduceOp.{kind.name} with HCCL")
            if kind == _OPS.AVG:
                self.average, self.reduce_op = True, torch.classes.c10d.ReduceOp()
                arguments["reduce_op"] = self.reduce_op
        self.staged: list[tuple[Tensor, Tensor]] = []
        self.arguments = {
            argument: tree_map_only(Tensor, self._on_host(written=index == 0), value)
            for index, (argument, value) in enumerate(arguments.items())
        }
        self.arguments["process_group"] = self.group.boxed()

    def _on_host(self, written: bool) -> Callable[[Tensor], Tensor]:
        def convert(tensor: Tensor) -> Tensor:
            # gloo would read and write a strided tensor as if it were contiguous.
            if not tensor.is_contiguous() and self.name not in _POINT_TO_POINT:
                original, tensor = tensor.data, tensor.detach().contiguous()
                if written:
                    self.staged.append((original, tensor))
            view = _backend.host_view(tensor)
            if self.reduce_op is None and view.dtype not in _NATIVE:
                return _stand_for(view.view(_CARRIERS.get(view.element_size(), view.dtype)), [view])
            return view

        return convert

    def run(self, operator: Any) -> Any:
        outputs, inputs, *_ = self.arguments.values()
        if "reduce_scatter" in self.name:
            work = self._reduce_scatter(tree_leaves(outputs), tree_leaves(inputs))
        elif self.name == "alltoall_":
            work = self._exchange(outputs, inputs)
        elif self.name == "allgather_" and len({tensor.shape for tensor in outputs[0]}) > 1:
            work = self._exchange(outputs[0], inputs * self.group.size())
        else:
            if self.name in _GATHER_INTO_ONE:
                self._flatten_gather(outputs, inputs)
            work = tree_leaves(operator(*self.arguments.values()))[-1]
        if self.staged or self.average:
            work.wait()
        if self.average and self.arguments.get("root_rank") in (None, self.group.rank()):
            for total in tree_leaves(outputs):
                exact = total.is_floating_point() or total.is_complex()
                total.div_(self.group.size(), rounding_mode=None if exact else "trunc")
        for original, contiguous in self.staged:
            original.copy_(contiguous)
        return work

    def _flatten_gather(self, outputs: Any, inputs: Any) -> None:
        """A card asks only that the sizes agree; gloo wants the inputs joined on dimension 0."""
        for output, part in zip(tree_leaves(outputs), tree_leaves(inputs)):
            if output.numel() != part.numel() * self.group.size():
                raise ValueError(
                    f"hccl all_gather: output has {output.numel()} elements, but must have "
                    f"{self.group.size()} times the input's {part.numel()}"
                )
        for argument in list(self.arguments)[:2]:
            self.arguments[argument] = tree_map_only(
                Tensor, torch.flatten, self.arguments[argument]
            )

    def _reduce_scatter(self, outputs: list[Tensor], inputs: list[Tensor]) -> Any:
        ranks, rank = self.group.size(), self.group.rank()
        if self.name == "reduce_scatter_":
            self._expect_one_for_each_rank("input_list", inputs)
            sizes = [tensor.numel() for tensor in inputs]
            places = [(sum(sizes[:rank]), sizes[rank])]
        else:
            places, start = [], 0
            for tensor in inputs:
                share = tensor.numel() // ranks if tensor.numel() % ranks == 0 else -1
                places.append((start + rank * share, share))
                start += tensor.numel()
        for output, (_, share) in zip(outputs, places):
            if output.numel() != share or output.dtype != inputs[0].dtype:
                raise ValueError(
                    f"hccl reduce_scatter: output has {output.numel()} elements of {output.dtype}, "
                    f"which is not this rank's share of the {inputs[0].dtype} input"
                )
        total = _stand_for(_joined(inputs), outputs)
        _, work = torch.ops.c10d.allreduce_(
            [total], self.group.boxed(), self.reduce_op, None, timeout=self.timeout
        )
        work.wait()
        for output, place in zip(outputs, places):
            output.view(-1).copy_(total.narrow(0, *place))
        return work

    def _exchange(self, outputs: list[Tensor], inputs: list[Tensor]) -> Any:
        self._expect_one_for_each_rank("output_tensor_list", outputs)
        self._expect_one_for_each_rank("input_tensor_list", inputs)
        incoming, outgoing = ([tensor.numel() for tensor in side] for side in (outputs, inputs))
        received = _stand_for(outputs[0].new_empty(sum(incoming)), outputs)
        work = torch.ops.c10d.alltoall_base_(
            received, _joined(inputs), self.group.boxed(), incoming, outgoing, timeout=self.timeout
        )
        work.wait()
        for output, part in zip(outputs, received.split(incoming)):
            output.view(-1).copy_(part)
        return work

    def _expect_one_for_each_rank(self, argument: str, tensors: list[Tensor]) -> None:
        if len(tensors) != self.group.size():
            raise ValueError(
                f"hccl {self.name.strip('_')}: {argument} has {len(tensors)} tensors, "
                f"but the group has {self.group.size()} ranks"
            )


def _joined(tensors: list[Tensor]) -> Tensor:
    return torch.cat([tensor.view(-1) for tensor in tensors])
