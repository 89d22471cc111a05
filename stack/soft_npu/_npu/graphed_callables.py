"""Runs a module's or a function's forward and backward passes as graphs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_flatten, tree_leaves, tree_unflatten

from . import streams, utils
from ._graph_memory import PoolHandle, checked_pool
from .graphs import NPUGraph, graph

__all__ = ["make_graphed_callables"]

_WHO = "make_graphed_callables"


def _check(function: Any, samples: Any) -> None:
    if not all(isinstance(leaf, Tensor) for leaf in tree_leaves(samples)):
        raise RuntimeError(f"{_WHO}: sample_args may hold only tensors")
    if not isinstance(function, torch.nn.Module):
        return
    if function._forward_hooks or function._forward_pre_hooks or function._backward_hooks:
        raise RuntimeError(f"{_WHO}: a module may have no hooks yet; add them afterwards")
    if any(buffer.requires_grad for buffer in function.buffers()):
        raise RuntimeError(f"{_WHO}: a module's buffers must not require gradients")


class _Passes:
    """The two graphs of one callable, and the tensors at whose addresses they work."""

    def __init__(self, function: Callable[..., Any], samples: Any, allow_unused: bool) -> None:
        _check(function, samples)
        self.function, self.samples, self.allow_unused = function, samples, allow_unused
        self.arguments: list[Tensor] = tree_leaves(samples)
        is_module = isinstance(function, torch.nn.Module)
        self.parameters: list[Tensor] = list(function.parameters()) if is_module else []  # type: ignore[attr-defined]
        self.forward_graph, self.backward_graph = NPUGraph(), NPUGraph()

    def warm_up(self) -> None:
        outputs = tree_leaves(self.function(*self.samples))
        self._differentiate(outputs, _gradients_like(outputs))

    def capture_forward(self, pool: PoolHandle) -> None:
        with graph(self.forward_graph, pool):
            self.outputs, self.structure = tree_flatten(self.function(*self.samples))

    def capture_backward(self, pool: PoolHandle) -> None:
        self.output_gradients = _gradients_like(self.outputs)
        with graph(self.backward_graph, pool):
            self.input_gradients = self._differentiate(self.outputs, self.output_gradients)
        # Autograd's nodes remember the capture's stream, and must not be met again in training.
        self.outputs = [output.detach() for output in self.outputs]

    def _differentiate(
        self, outputs: Sequence[Tensor], gradients: Sequence[Tensor | None]
    ) -> list[Tensor | None]:
        """A gradient or None for each argument, and then for each parameter."""
        inputs = [*self.arguments, *self.parameters]
        trained = [tensor for tensor in inputs if tensor.requires_grad]
        given = [gradient for gradient in gradients if gradient is not None]
        if not trained or not given:
            return [None] * len(inputs)
        roots = [output for output in outputs if output.requires_grad]
        found = iter(torch.autograd.grad(roots, trained, given, allow_unused=self.allow_unused))
        return [next(found) if tensor.requires_grad else None for tensor in inputs]

    def __call__(self, *arguments: Any) -> Any:
        leaves = tree_leaves(arguments)
        if len(leaves) != len(self.arguments):
            raise RuntimeError(
                f"a graphed callable got {len(leaves)} tensors, "
                f"but was captured with {len(self.arguments)}"
            )
        return tree_unflatten(_Replay.apply(self, *leaves, *self.parameters), self.structure)


def _gradients_like(outputs: Sequence[Tensor]) -> list[Tensor | None]:
    return [torch.zeros_like(output) if output.requires_grad else None for output in outputs]


def _fill(fixed: Sequence[Tensor | None], given: Sequence[Tensor]) -> None:
    for destination, source in zip(fixed, given):
        if destination is not None and destination.data_ptr() != source.data_ptr():
            destination.detach().copy_(source)


class _Replay(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, passes: _Passes, *inputs: Tensor) -> tuple[Tensor, ...]:
        ctx.passes = passes
        _fill(passes.arguments, inputs)
        passes.forward_graph.replay()
        return tuple(output.detach() for output in passes.outputs)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        passes: _Passes = ctx.passes
        _fill(passes.output_gradients, gradients)
        passes.backward_graph.replay()
        # `passes` holds these too, so autograd copies them and does not make them a `.grad`.
        return (None, *passes.input_gradients)


def _install(passes: _Passes) -> Callable[..., Any]:
    module = passes.function
    if not isinstance(module, torch.nn.Module):
        return passes
    eager, was_training = module.forward, module.training

    def forward(*arguments: Any, **named: Any) -> Any:
        if module.training != was_training:  # The graphs hold the other mode's operators.
            return eager(*arguments, **named)
        if named:
            raise TypeError(f"a graphed module takes no keyword arguments, but got {min(named)!r}")
        return passes(*arguments)

    module.forward = forward  # type: ignore[method-assign]
    return module


def make_graphed_callables(
    callables: Any,
    sample_args: Any,
    num_warmup_iters: int = 3,
    allow_unused_input: bool = False,
    pool: PoolHandle | None = None,
) -> Any:
    """Takes a callable with its sample arguments, or a tuple of each, in the order that they run.

    A call copies its arguments into the samples. The next call overwrites its results.
    """
    if torch.is_autocast_enabled("npu") and torch.is_autocast_cache_enabled():
        raise RuntimeError(f"{_WHO}: autocast must have cache_enabled=False")
    is_single = not isinstance(callables, tuple)
    functions, samples = ((callables,), (sample_args,)) if is_single else (callables, sample_args)
    if len(functions) != len(samples):
        raise RuntimeError(
            f"{_WHO}: there are {len(functions)} callables, but {len(samples)} samples"
        )
    everything = [_Passes(*pair, allow_unused_input) for pair in zip(functions, samples)]
    pool = checked_pool(pool)

    utils.synchronize()
    with streams.stream(streams.Stream()):
        for passes in everything:
            for _ in range(num_warmup_iters):
                passes.warm_up()
    utils.synchronize()

    # Graphs may share a pool only if they are replayed in the order of their captures.
    for passes in everything:
        passes.capture_forward(pool)
    for passes in reversed(everything):
        passes.capture_backward(pool)
    graphed = tuple(map(_install, everything))
    return graphed[0] if is_single else graphed
