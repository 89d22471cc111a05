"""Writes an edited model whole or not at all, with side data if its source had any."""

from __future__ import annotations

import contextlib
import itertools
import os
from pathlib import Path
from typing import Any

import onnx
import onnx_ir as ir

from .. import _load
from .._errors import BAD_VALUE, AtcError
from .._files import replacing, uninterrupted
from .._opening import SMALL, is_side_data, serialize
from .queries import nodes_of, real_inputs

_MOST_EMBEDDED_BYTES = 2**31 - 2**27  # Protobuf's limit, less room for the graph.
_PAGE = 4096  # A weight that starts at a page can be mapped.


class Saver:
    """Made before a model is edited, to remember where its weights were."""

    def __init__(self, model: ir.Model, source: _load.Source, output: Any) -> None:
        if not os.path.basename(output):
            raise AtcError(BAD_VALUE, f"the output {os.fspath(output)!r} needs a file's name")
        self._model, self._output = model, Path(output)
        self._nodes_before = sum(1 for _ in nodes_of(model))
        stored: list[Any] = list(filter(is_side_data, _load.tensors(model)))
        self._had_side_data = bool(stored)
        side_files = set(map(os.path.realpath, {tensor.path for tensor in stored}))
        if os.path.realpath(output) in side_files:
            raise AtcError(BAD_VALUE, f"the output {output} is the model's own side data")
        is_file = isinstance(source, (str, os.PathLike))
        in_place = is_file and os.path.realpath(source) == os.path.realpath(output)  # type: ignore[arg-type]
        self._in_use = set() if in_place else side_files

    def save(self) -> dict[str, Any]:
        """Returns the summary of an editing command."""
        model, graph = self._model, self._model.graph
        size = sum(tensor.nbytes for tensor in _load.tensors(model))
        is_split = self._had_side_data or size > _MOST_EMBEDDED_BYTES
        side_file = save(model, self._output, self._side_file() if is_split else None)
        return {
            "output": str(self._output),
            "side_data": side_file and str(side_file),
            "nodes_before": self._nodes_before,
            "nodes": sum(1 for _ in nodes_of(model)),
            "inputs": [value.name for value in real_inputs(graph)],
            "outputs": [value.name for value in graph.outputs],
        }

    def _side_file(self) -> Path:
        """One that the source does not go on using."""
        marks = itertools.chain([""], map(".{}".format, itertools.count(1)))
        paths = (Path(f"{self._output}{mark}.data") for mark in marks)
        return next(path for path in paths if os.path.realpath(path) not in self._in_use)


def save(model: ir.Model, path: Path, side_file: Path | None) -> Path | None:
    """Returns `side_file`, which is beside `path`, if any weight went there."""
    placed: list[tuple[int, ir.TensorProtocol]] = []

    def locate(tensor: ir.TensorProtocol) -> tuple[str, int] | None:
        if side_file is None or not (tensor.size > SMALL or is_side_data(tensor)):
            return None
        end = placed[-1][0] + placed[-1][1].nbytes if placed else 0
        placed.append((end + -end % (_PAGE if tensor.nbytes >= _PAGE else 16), tensor))
        return side_file.name, placed[-1][0]

    proto = serialize(model, locate)
    if proto.ir_version < 4:  # Which demands that initializers be inputs too.
        weights = model.graph.initializers.values()
        unlisted = (value for value in weights if not value.is_graph_input())
        proto.graph.input.extend(map(_as_input, unlisted))
    with contextlib.ExitStack() as drafts:
        drafts.enter_context(replacing(path)).write_bytes(proto.SerializeToString())
        if side_file and placed:
            with drafts.enter_context(replacing(side_file)).open("wb") as file:
                for offset, tensor in placed:
                    file.write(bytes(offset - file.tell()))
                    file.write(tensor.tobytes())
        with uninterrupted():  # The two files belong together.
            drafts.close()
    return side_file if placed else None


def _as_input(value: Any) -> onnx.ValueInfoProto:
    tensor = value.const_value
    return onnx.helper.make_tensor_value_info(value.name, int(tensor.dtype), tensor.shape.numpy())
