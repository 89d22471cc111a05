"""`auto_dispatch_capture`: gives some operators a task group each, for `update` to change.

A decoding step is the same graph each time, except that attention takes the sequences' lengths as
numbers, which a capture fixes.
"""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from . import graph_tasks, streams

# By their names in the dispatcher, with any namespace and overload.
UPDATABLE = {
    "npu_fused_infer_attention_score",
    "npu_fused_infer_attention_score_v2",
    "_npu_paged_attention",
}


def _tensors_in(tree: Any) -> list[Tensor]:
    return [leaf for leaf in tree_leaves(tree) if isinstance(leaf, Tensor)]


class UpdatableCall:
    """One captured call. Each replay pauses before it, until `update` is called."""

    def __init__(self, operator: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> None:
        self._operator = operator
        names = [argument.name for argument in operator._schema.arguments]
        self.names = frozenset(names)
        self._arguments = {**dict(zip(names, args)), **kwargs}
        self._event = graph_tasks.ExternalEvent()
        self._destinations: list[Tensor] = []

    def capture(self) -> Any:
        stream = streams.current_stream()
        self._event.wait(stream)
        self._event.reset(stream)
        graph_tasks.graph_task_group_begin(stream)
        try:
            results = self._operator(**self._arguments)
            if self._operator._schema.is_mutable:
                return results
            # New results have other addresses at each update, but later operators read fixed ones.
            fixed = tree_map_only(Tensor, torch.empty_like, results)
            self._destinations = [tensor.detach() for tensor in _tensors_in(fixed)]
            self._deliver(results)
            return fixed
        finally:
            self._group = graph_tasks.graph_task_group_end(stream)

    def _deliver(self, results: Any) -> None:
        for destination, result in zip(self._destinations, _tensors_in(results)):
            destination.copy_(result)

    def update(self, values: Mapping[str, Any], stream: torch.Stream) -> None:
        """`stream` is the current one. Values that are not given stay as they were."""
        arguments = {**self._arguments, **{key: values[key] for key in values if key in self.names}}
        graph_tasks.graph_task_update_begin(stream, self._group)
        try:
            results = self._operator(**arguments)
            if self._destinations:
                self._deliver(results)
        except BaseException:
            with contextlib.suppress(RuntimeError):  # It can only say that the tasks are missing.
                graph_tasks.graph_task_update_end(stream)
            raise
        graph_tasks.graph_task_update_end(stream)
        self._arguments = arguments
        self._event.record(stream)


class AutoDispatch(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.calls: list[UpdatableCall] = []

    def __torch_dispatch__(
        self, operator: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        name = operator._schema.name.rpartition("::")[2]
        if name not in UPDATABLE or not streams.is_current_stream_capturing():
            return operator(*args, **kwargs or {})
        call = UpdatableCall(operator, args, kwargs or {})
        results = call.capture()
        self.calls.append(call)
        return results


def update(calls: Sequence[UpdatableCall], values: Sequence[Mapping[str, Any]]) -> None:
    """`values` has a dict for each call, or one for all."""
    if not isinstance(values, Sequence) or not all(isinstance(each, Mapping) for each in values):
        raise TypeError(f"update: cpu_update_input must be a list of dicts, not {values!r}")
    if len(values) not in (1, len(calls)):
        raise RuntimeError(
            f"update: cpu_update_input has {len(values)} dicts, but must have 1, "
            f"or one for each of the graph's {len(calls)} updatable operators"
        )
    given = {key for each in values for key in each}
    if calls and (unknown := given.difference(*(call.names for call in calls))):
        raise RuntimeError(f"update: no updatable operator has an argument {min(unknown)!r}")
    stream = streams.current_stream()
    with torch.inference_mode():  # Which may write to tensors from any mode.
        for index, call in enumerate(calls):
            call.update(values[index % len(values)], stream)
