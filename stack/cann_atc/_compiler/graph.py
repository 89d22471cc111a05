"""The compiler's graph: light enough to rebuild for each gear, with weights read on demand."""

from __future__ import annotations

import graphlib
import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Union

import numpy as np

# A size, or the name of one that is known only at run time. Equal names are equal sizes.
Dim = Union[int, str]

# The type that CANN has for an ONNX operator, where its name differs.
CANN_TYPES = {
    "AveragePool": "Pooling",
    "BatchNormalization": "BatchNorm",
    "Concat": "ConcatD",
    "Constant": "Const",
    "Conv": "Convolution",
    "ConvTranspose": "Deconvolution",
    "Div": "RealDiv",
    "Gemm": "MatMul",
    "GlobalAveragePool": "Pooling",
    "GlobalMaxPool": "Pooling",
    "LayerNormalization": "LayerNorm",
    "MaxPool": "Pooling",
    "Relu": "ReLU",
    "Where": "Select",
}

_KEPT_ELEMENTS = 4096  # A constant up to this size stays in memory.
_MOST_RECIPE_DEPTH = 6  # Past it a result is kept, so that reading a long chain does not recurse.


class Constant:
    """A tensor as a recipe. Large ones are computed when written, one at a time."""

    def __init__(
        self,
        dtype: Any,
        shape: Sequence[int],
        recipe: Callable[[], Any],
        sources: Sequence[Constant] = (),
    ) -> None:
        self.dtype, self.shape = np.dtype(dtype), tuple(shape)
        self.size = math.prod(self.shape)
        self.nbytes = self.size * self.dtype.itemsize
        self._recipe, self._sources = recipe, sources
        self._array: np.ndarray | None = None
        self._derived: dict[Hashable, Constant] = {}
        self._work = 0  # Of following the recipe and those of its sources.
        self._is_a_source = False
        depth = 1 + max((source._depth for source in sources), default=-1)
        self._is_kept = self.is_small or depth > _MOST_RECIPE_DEPTH
        self._depth: int = 0 if self._is_kept else depth
        if self.is_small:
            self.array()

    @classmethod
    def of(cls, data: Any, dtype: Any = None) -> Constant:
        array = np.asarray(data, dtype)
        return cls(array.dtype, array.shape, lambda: array)

    @property
    def is_small(self) -> bool:
        return self.size <= _KEPT_ELEMENTS

    @property
    def identity(self) -> Hashable:
        """Equal only for equal tensors."""
        return (self.dtype, self.shape, self.array().tobytes()) if self.is_small else self

    def array(self) -> np.ndarray:
        if self._array is not None:
            return self._array
        for source in self._kept_ancestors():
            source._computed()
        return self._computed()

    def _computed(self) -> np.ndarray:
        if self._array is not None:
            return self._array
        with np.errstate(all="ignore"):
            array = np.asarray(self._recipe()).astype(self.dtype, copy=False).reshape(self.shape)
        if self._is_kept:
            self._array, self._sources = array, ()
            del self._recipe
        return array

    def _kept_ancestors(self) -> list[Constant]:
        """Those that are yet to be computed, each after all that it needs."""
        needs: dict[Constant, Sequence[Constant]] = {}
        pending = list(self._sources)
        while pending:
            if (source := pending.pop()) not in needs and source._array is None:
                needs[source] = source._sources
                pending += source._sources
        if not any(source._is_kept for source in needs):
            return []
        return [each for each in graphlib.TopologicalSorter(needs).static_order() if each._is_kept]

    @staticmethod
    def derive(
        tag: Hashable,
        function: Callable[..., Any],
        sources: Sequence[Constant | None],
        dtype: Any,
        shape: Sequence[Any],
        work: int = 0,
        spend: Callable[[int], None] = lambda work: None,
    ) -> Constant:
        """`function` of the sources' arrays. With one tag, every gear gets the same object.

        `work` is what `function` costs. Before anything is computed, `spend` is told what the new
        constant adds to the job: that, and the recipes of sources that others follow as well.
        """
        given = list(dict.fromkeys(source for source in sources if source is not None))

        def recipe() -> Any:
            arrays = {source: source._computed() for source in given}
            return function(*(source and arrays[source] for source in sources))

        def make() -> Constant:
            spend(work + sum(source._work for source in given if source._is_a_source))
            made = Constant(dtype, shape, recipe, given)
            if not made._is_kept:
                made._work = work + sum(source._work for source in given)
            for source in given:
                source._is_a_source = True
            return made

        owner = max(given, key=lambda source: source.size, default=None)
        if owner is None or owner.is_small:
            return make()
        key = (tag, np.dtype(dtype), tuple(shape), *(each and each.identity for each in sources))
        if key not in owner._derived:
            owner._derived[key] = make()
        return owner._derived[key]

    def astype(self, dtype: Any) -> Constant:
        if dtype == self.dtype:
            return self
        return self.derive("astype", lambda array: array, [self], dtype, self.shape)


@dataclass(eq=False, repr=False)
class Value:
    name: str
    dtype: Any = None  # A numpy dtype.
    shape: Any = None  # A tuple of Dim, or None if even the rank is unknown.
    constant: Constant | None = None
    producer: Node | None = None
    dims: tuple[Dim, ...] | None = None  # The elements of a shape that is computed at run time.
    # Where the model has it, as "node 'a'" or "input 'x'". Empty if only the compiler does.
    origin: str = ""

    @classmethod
    def of(cls, name: str, constant: Constant) -> Value:
        return cls(name, constant.dtype, constant.shape, constant)

    @property
    def rank(self) -> int | None:
        return None if self.shape is None else len(self.shape)

    @property
    def is_static(self) -> bool:
        return self.shape is not None and all(isinstance(dim, int) for dim in self.shape)

    @property
    def size(self) -> int | None:
        return math.prod(self.shape) if self.is_static else None

    def scalar(self) -> Any:
        """The number in a constant of one element, else None."""
        return self.constant.array().item() if self.constant and self.size == 1 else None

    def tolist(self) -> Any:
        """The elements of a small constant as a flat list, else None."""
        small = self.constant and self.constant.is_small
        return self.constant.array().ravel().tolist() if self.constant and small else None


@dataclass(eq=False, repr=False)
class Node:
    """An ONNX operator in its newest form, or one of the executor's own.

    An omitted input or output is None. An attribute is a number, a str, a list of these, a
    Constant or a Graph.
    """

    op: str
    name: str
    inputs: list[Any]
    outputs: list[Any]
    attributes: dict[str, Any] = field(default_factory=dict)
    opset: int | None = None  # Of the file; None for a node that the compiler made.
    # The name and type of each node that it was made from, or was fused from.
    parts: frozenset[tuple[str, str]] = frozenset()

    def __post_init__(self) -> None:
        for output in filter(None, self.outputs):
            output.producer = self

    @property
    def type(self) -> str:
        return CANN_TYPES.get(self.op, self.op)

    @property
    def output(self) -> Value:
        return self.outputs[0]

    def input(self, index: int) -> Any:
        return self.inputs[index] if index < len(self.inputs) else None

    def padded_inputs(self, count: int) -> list[Any]:
        return [self.input(index) for index in range(count)]

    def subgraphs(self) -> list[Graph]:
        return [value for value in self.attributes.values() if isinstance(value, Graph)]

    def reads(self) -> Iterator[Value]:
        """Its inputs, and whatever its subgraphs read."""
        yield from filter(None, self.inputs)
        for graph in self.subgraphs():
            yield from graph.reads()


@dataclass(eq=False, repr=False)
class Graph:
    inputs: list[Value]
    outputs: list[Value]
    nodes: list[Node]

    def reads(self) -> Iterator[Value]:
        for node in self.nodes:
            yield from node.reads()
        yield from self.outputs

    def uses(self) -> Counter[Value]:
        return Counter(self.reads())

    def walk(self) -> Iterator[Node]:
        """Every node, those of subgraphs too."""
        for node in self.nodes:
            yield node
            for graph in node.subgraphs():
                yield from graph.walk()

    def remove_dead_nodes(self) -> None:
        live, kept = set(self.outputs), []
        for node in reversed(self.nodes):
            if not live.isdisjoint(node.outputs):
                for graph in node.subgraphs():
                    graph.remove_dead_nodes()
                live.update(node.reads())
                kept.append(node)
        self.nodes = kept[::-1]
