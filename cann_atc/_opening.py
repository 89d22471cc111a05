"""Opens a model with its weights left on disk, and hands it to ONNX's own code without them."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
import onnx_ir as ir
from onnx_ir.passes.common import LiftConstantsToInitializersPass

from . import _load, _wire
from ._errors import BAD_MODEL, AtcError, root_cause

SMALL = 1024  # Elements. A larger tensor is a weight, and decides no shape.
_MOST_CHECKED = 1 << 16  # Elements. Checking a larger one would mean copying it.
_UNLOCATED = "#"  # ONNX's checker looks for no file of a name that starts so.


class StoredTensor(ir.LazyTensor):
    """Bytes in a file, which are read anew for each use and so do not pile up in memory."""

    def __init__(self, like: Any, path: str, offset: int, is_side_data: bool) -> None:
        super().__init__(
            self._read,
            like.dtype,
            ir.Shape(like.shape),
            name=like.name,
            doc_string=like.doc_string,
            metadata_props=like.metadata_props,
        )
        self.path, self.offset, self.is_side_data = path, offset, is_side_data

    def tobytes(self) -> bytes:
        with open(self.path, "rb") as file:
            file.seek(self.offset)
            return file.read(self.nbytes)

    def _read(self) -> ir.TensorProtocol:
        if self.dtype.bitwidth < 8:
            packed = np.frombuffer(self.tobytes(), np.uint8)
            return ir.PackedTensor(packed, self.dtype, shape=self.shape)
        array = np.frombuffer(self.tobytes(), self.dtype.numpy())
        return ir.Tensor(array.reshape(self.shape.numpy()), self.dtype)


def open_model(source: _load.Source) -> ir.Model:
    """The model as `_load.load` gives it: checked, sorted, and with its functions inlined."""
    model = open_as_it_is(source)
    attach_side_data(model, source)
    _load.put_in_order(model)
    return model


def open_as_it_is(source: _load.Source) -> ir.Model:
    """Its side data is neither checked nor readable before `attach_side_data`."""
    if isinstance(source, onnx.ModelProto):
        copy = onnx.ModelProto()  # Renaming a tensor would reach the caller's.
        copy.CopyFrom(source)
        return _checked(_load.read(copy))
    if not isinstance(source, (str, os.PathLike)):
        raise TypeError(f"model is a {type(source).__name__}, not a path or an onnx.ModelProto")
    skipped: _wire.Spans = {}
    model = _load.read(source, skipped=skipped)
    for name, (offset, length) in skipped.items():
        value = model.graph.initializers.get(name)
        if value is None or value.const_value is None:
            continue
        if length != (size := _size_of(value.const_value)):
            raise AtcError(BAD_MODEL, f"tensor {name!r} has {length} bytes, not {size}")
        value.const_value = StoredTensor(value.const_value, os.fspath(source), offset, False)
    return _checked(model)


def _size_of(tensor: ir.TensorProtocol, read: bool = False) -> int:
    """In bytes. With `read`, its data must fit its shape too."""
    try:
        if read:
            tensor.numpy()
        if min(tensor.shape.numpy(), default=0) < 0:
            raise ValueError(f"it has the shape {tensor.shape}")
        return tensor.nbytes
    except (TypeError, ValueError, AssertionError) as error:
        raise AtcError(BAD_MODEL, f"tensor {tensor.name!r} is damaged: {error}") from error


def _checked(model: ir.Model) -> ir.Model:
    for tensor in _load.tensors(model):
        is_at_hand = isinstance(tensor, ir.serde.TensorProtoTensor)
        _size_of(tensor, read=is_at_hand and tensor.size <= _MOST_CHECKED)
    for node in (node for graph in _load.all_graphs(model) for node in graph):
        for name, attribute in node.attributes.items():
            if attribute.type == ir.AttributeType.UNDEFINED and not attribute.is_ref():
                raise AtcError(BAD_MODEL, f"attribute {name!r} of {_load.label(node)} has no type")
    return model


def attach_side_data(model: ir.Model, source: _load.Source) -> None:
    def attached(tensor: ir.TensorProtocol) -> ir.TensorProtocol:
        if not isinstance(tensor, ir.ExternalTensor):
            return tensor
        return StoredTensor(tensor, tensor.path, tensor.offset or 0, True)

    _load.check_side_data(model, None if isinstance(source, onnx.ModelProto) else source)
    _replace_tensors(model, attached)


def lift_constants(model: ir.Model) -> None:
    """Makes initializers of the Constant nodes."""
    try:
        LiftConstantsToInitializersPass(lift_all_constants=True, size_limit=0)(model)
    except ValueError as error:
        raise AtcError(BAD_MODEL, root_cause(error)) from error


def is_side_data(tensor: Any) -> bool:
    return isinstance(tensor, ir.ExternalTensor) or getattr(tensor, "is_side_data", False)


def without_weights(model: ir.Model) -> onnx.ModelProto:
    """For ONNX's inference and checker, which take at most 2 GiB."""

    def locate(tensor: ir.TensorProtocol) -> tuple[str, int] | None:
        is_weight = tensor.size > SMALL or isinstance(tensor, ir.ExternalTensor)
        return (_UNLOCATED, 0) if is_weight else None

    return serialize(model, locate)


def serialize(
    model: ir.Model, locate: Callable[[ir.TensorProtocol], tuple[str, int] | None]
) -> onnx.ModelProto:
    """`locate` gives a tensor's file and offset, or None to embed it."""
    originals: dict[int, ir.TensorProtocol] = {}

    def reference(tensor: Any) -> ir.TensorProtocol:
        if tensor.dtype == ir.DataType.STRING or (place := locate(tensor)) is None:
            return tensor
        stand_in = ir.ExternalTensor(
            *place,
            tensor.nbytes,
            tensor.dtype,
            shape=ir.Shape(tensor.shape),
            name=tensor.name or "",
            doc_string=tensor.doc_string,
            metadata_props=tensor.metadata_props,
        )
        originals[id(stand_in)] = tensor
        return stand_in

    try:
        _replace_tensors(model, reference)
        return ir.serde.serialize_model(model)
    finally:
        _replace_tensors(model, lambda tensor: originals.get(id(tensor), tensor))


def _replace_tensors(
    model: ir.Model, change: Callable[[ir.TensorProtocol], ir.TensorProtocol]
) -> None:
    for graph in _load.all_graphs(model):
        for value in graph.initializers.values():
            if value.const_value is not None:
                value.const_value = change(value.const_value)
        for node in graph:
            for name, attribute in list(node.attributes.items()):
                is_tensor = attribute.type == ir.AttributeType.TENSOR and not attribute.is_ref()
                if is_tensor and (tensor := change(attribute.value)) is not attribute.value:
                    node.attributes[name] = ir.AttrTensor(name, tensor)
