"""Carries out one call of hccl on gloo.

Most go straight to gloo and return its work. What gloo lacks in some torch release (averages,
uneven lists, some dtypes and strides) is composed here, and has finished when the call returns.
"""

from __future__ import annotations

import contextlib
import datetime
import functools
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only

from .. import _backend
from . import hccl_agreement
from .hccl_rules import Reduction, reduction_of

POINT_TO_POINT = ("send", "recv_", "recv_any_source_")
_GATHER_INTO_ONE = ("_allgather_base_", "allgather_into_tensor_coalesced_")

# gloo moves only some dtypes; any other travels as one of the same width.
_CARRIERS = {1: torch.uint8, 2: torch.float16, 4: torch.float32, 8: torch.float64}
_NATIVE = {*_CARRIERS.values(), torch.bfloat16, torch.int8, torch.int32, torch.int64}
_REDUCED_AS_INT32 = (torch.bool, torch.uint8, torch.int16)
_TOP_BIT = -(2**63)
# How long an asynchronous call waits to compare itself with the other ranks' calls. It cannot wait
# for ever, since they may need something else from this rank first. The last rank to arrive always
# compares, and stays out of a collective that does not fit.
_PATIENCE = datetime.timedelta(seconds=1)
# Where csrc/fallback.cpp serves these operators. Its host views have no Python object, so gloo's
# threads free them without the GIL, for which they could deadlock with the group's destructor.
_SPARE_KEY: Any = torch._C._parse_dispatch_key("QuantizedPrivateUse1")
_FALLBACK = torch.DispatchKeySet(_SPARE_KEY)


def _on_gloo(name: str, *arguments: Any, **options: Any) -> Any:
    operator = getattr(torch.ops.c10d, name).default
    return tree_leaves(operator.redispatch(_FALLBACK, *arguments, **options))[-1]


def _host_group(boxed: Any) -> dist.ProcessGroup:
    """A group with the same connections, that takes CPU tensors."""
    group = dist.ProcessGroup.unbox(boxed)
    host = dist.ProcessGroup(dist.HashStore(), group.rank(), group.size())
    backend = group._get_backend(torch.device("npu"))
    host._register_backend(torch.device("cpu"), dist.ProcessGroup.BackendType.CUSTOM, backend)
    return host


class Call:
    """One collective. The first argument of each is what it writes, the next what it reads."""

    def __init__(self, name: str, arguments: dict[str, Any]) -> None:
        self.name = name
        self.given = arguments
        self.group = _host_group(arguments["process_group"])
        self.timeout = arguments.get("timeout", -1)
        self.outputs = tree_leaves(next(iter(arguments.values())))
        self.reduction = reduction_of(arguments)
        self.reduce_op = arguments.get("reduce_op")
        self.factor = None
        if self.reduction == Reduction.PREMUL_SUM:
            self.factor = _backend.call_operator("reduction_factor", self.reduce_op)
        if self.reduction in (Reduction.AVG, Reduction.PREMUL_SUM):
            self.reduce_op = torch.classes.c10d.ReduceOp()  # A sum.
        # Each output that gloo cannot write as it is, with the tensor that gloo writes instead.
        self.staged: list[tuple[Tensor, Tensor]] = []
        self.is_plain = self.reduction != Reduction.AVG

        self.arguments = {
            argument: tree_map_only(Tensor, functools.partial(self._prepare, index == 0), value)
            for index, (argument, value) in enumerate(arguments.items())
        }
        # A card ignores tags: messages between two ranks match in the order of the calls.
        replaced = {"process_group": self.group.boxed(), "reduce_op": self.reduce_op, "tag": 0}
        self.arguments.update({key: replaced[key] for key in replaced if key in arguments})

    def _prepare(self, is_written: bool, tensor: Tensor) -> Tensor:
        original = tensor.data
        if self.name in POINT_TO_POINT:
            return original
        # gloo would read and write a strided tensor as if it were contiguous.
        tensor = original.contiguous()
        if self.reduction is not None:
            tensor = self._to_reduce(tensor)
        if is_written and tensor is not original:
            self.staged.append((original, tensor))
            self.is_plain = False
        if self.reduction is None and tensor.dtype not in _NATIVE:
            tensor = tensor.view(_CARRIERS.get(tensor.element_size(), tensor.dtype))
            self.is_plain = False
        return tensor

    def _to_reduce(self, tensor: Tensor) -> Tensor:
        if self.factor is not None:
            return (tensor * self.factor).to(tensor.dtype).view(tensor.shape)
        if tensor.dtype == torch.uint64:
            return self._keep_order(tensor.view(torch.int64))
        return tensor.int() if tensor.dtype in _REDUCED_AS_INT32 else tensor

    def _keep_order(self, bits: Tensor) -> Tensor:
        """Maps uint64 to int64, or back. Only a comparison can tell the two apart."""
        return bits ^ _TOP_BIT if self.reduction in (Reduction.MIN, Reduction.MAX) else bits

    def run(self) -> Any:
        outputs, inputs, *_ = self.arguments.values()
        if "reduce_scatter" in self.name:
            self._reduce_scatter(tree_leaves(outputs), tree_leaves(inputs))
        elif self.name == "alltoall_":
            self._exchange(outputs, inputs)
        elif self.name == "allgather_" and len({tensor.shape for tensor in outputs[0]}) > 1:
            self._exchange(outputs[0], inputs * self.group.size())
        else:
            if self.name in _GATHER_INTO_ONE:
                self._flatten_gather(outputs, inputs)
            self._agree(may_go_ahead=self.is_plain and self.given.get("async_op", True))
            work = _on_gloo(self.name, *self.arguments.values())
            if self.is_plain:
                return work
            work.wait()
        if self.name != "reduce_" or self.given["root_rank"] == self.group.rank():
            self._write_results(tree_leaves(outputs))
        return None

    def _agree(self, may_go_ahead: bool = False) -> None:
        """Raises if the other ranks' calls do not fit this one."""
        ranks = self.group.size()
        if ranks == 1 or self.name in POINT_TO_POINT:
            return
        description = hccl_agreement.describe(self.name, self.given, ranks)
        own = torch.tensor(description, device=tree_leaves(self.given)[0].device)
        everyone = own.new_empty(ranks * len(own))
        boxed = _on_gloo(
            "_allgather_base_", everyone, own, self.group.boxed(), timeout=self.timeout
        )
        work: Any = dist.Work.unbox(boxed)
        if may_go_ahead:
            with contextlib.suppress(RuntimeError):  # A failure of gloo is raised again below.
                work.wait(_PATIENCE)
            if not work.is_completed():
                return
        work.wait()
        hccl_agreement.compare(self.name, everyone.view(ranks, -1).tolist())

    def _write_results(self, results: list[Tensor]) -> None:
        if self.reduction == Reduction.AVG:
            for output, total in zip(self.outputs, results):
                _divide(total, self.group.size(), is_unsigned=output.dtype == torch.uint64)
        for output, result in self.staged:
            if output.dtype == torch.uint64 and self.reduction is not None:
                result = self._keep_order(result).view(torch.uint64)
            output.copy_(result)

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

    def _reduce_scatter(self, outputs: list[Tensor], inputs: list[Tensor]) -> None:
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
        self._agree()
        total = _joined(inputs)
        work = _on_gloo(
            "allreduce_", [total], self.group.boxed(), self.reduce_op, None, timeout=self.timeout
        )
        work.wait()
        for output, place in zip(outputs, places):
            output.view(-1).copy_(total.narrow(0, *place))

    def _exchange(self, outputs: list[Tensor], inputs: list[Tensor]) -> None:
        self._expect_one_for_each_rank("output_tensor_list", outputs)
        self._expect_one_for_each_rank("input_tensor_list", inputs)
        self._agree()
        incoming, outgoing = ([tensor.numel() for tensor in side] for side in (outputs, inputs))
        received = outputs[0].new_empty(sum(incoming))
        work = _on_gloo(
            "alltoall_base_",
            received,
            _joined(inputs),
            self.group.boxed(),
            incoming,
            outgoing,
            timeout=self.timeout,
        )
        work.wait()
        for output, part in zip(outputs, received.split(incoming)):
            output.view(-1).copy_(part)

    def _expect_one_for_each_rank(self, argument: str, tensors: list[Tensor]) -> None:
        if len(tensors) != self.group.size():
            raise ValueError(
                f"hccl {self.name.strip('_')}: {argument} has {len(tensors)} tensors, "
                f"but the group has {self.group.size()} ranks"
            )


def _joined(tensors: list[Tensor]) -> Tensor:
    return torch.cat([tensor.view(-1) for tensor in tensors])


def _divide(total: Tensor, ranks: int, is_unsigned: bool) -> None:
    if is_unsigned:  # torch cannot divide uint64.
        quotients = [value // ranks for value in total.view(-1).view(torch.uint64).tolist()]
        total.view(-1).copy_(torch.tensor(quotients, dtype=torch.uint64).view(torch.int64))
    else:
        total.div_(ranks, rounding_mode=None if total.is_floating_point() else "trunc")
