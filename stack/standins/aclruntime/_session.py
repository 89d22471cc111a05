"""`InferenceSession`: a loaded `.om` that takes its inputs as bytes."""

from __future__ import annotations

import dataclasses
import enum
import math
import time
from collections.abc import Sequence
from typing import Any

import acl
import numpy as np

import cann_atc
from cann_atc._errors import ModelError, nearest
from cann_atc._om.runtime import Port, Shape, in_order

from ._tensor import Tensor, dtype

# For each kind of gear: what it is called, and the method that chooses one.
_GEARS = {
    "batch": ("batch sizes", "set_dynamic_batchsize"),
    "image": ("image sizes", "set_dynamic_hw"),
    "dims": ("dimensions", "set_dynamic_dims"),
}


@dataclasses.dataclass
class session_options:
    loop: int = 1  # How many times each call runs the model.
    log_level: int = 2  # No effect.
    acl_json_path: str = ""  # No effect.


@dataclasses.dataclass(frozen=True)
class tensor_desc:
    name: str
    datatype: enum.IntEnum
    format: int
    shape: list[int]
    size: int  # In bytes, for the largest shape.
    realsize: int  # For the shape that is set.


@dataclasses.dataclass
class Summary:
    exec_time_list: list[float] = dataclasses.field(default_factory=list)  # Milliseconds.


class InferenceSession:
    def __init__(self, path: str, device: int, options: session_options) -> None:
        self._device, self._options = device, options
        self._model = cann_atc.load(path, device)
        self._summary = Summary()
        self._shapes: Sequence[Shape] | None = None  # Of the inputs, once a set_ method gives them.
        self._output_sizes: list[int] = []
        desc = acl.mdl.create_desc()
        acl.mdl.get_desc(desc, self._model._id)
        self._inputs = [_describe(desc, "input", i) for i in range(len(self._model.inputs))]
        self._outputs = [_describe(desc, "output", i) for i in range(len(self._model.outputs))]
        acl.mdl.destroy_desc(desc)

    def options(self) -> session_options:
        return self._options

    def get_inputs(self) -> list[tensor_desc]:
        if self._shapes is None:
            return list(self._inputs)
        return [
            dataclasses.replace(desc, realsize=math.prod(shape) * port.dtype.itemsize)
            for desc, port, shape in zip(self._inputs, self._model.inputs, self._shapes)
        ]

    def get_outputs(self) -> list[tensor_desc]:
        return list(self._outputs)

    def set_staticbatch(self) -> None:
        """Undoes the other set_ methods for shapes. The tensors' own shapes then choose a gear."""
        self._shapes = None

    def set_dynamic_batchsize(self, batch_size: int) -> None:
        self._choose_gear("batch", [batch_size])

    def set_dynamic_hw(self, height: int, width: int) -> None:
        self._choose_gear("image", [height, width])

    def set_dynamic_dims(self, text: str) -> None:
        self._require_gears("dims")
        self._set_shapes(text)

    def set_dynamic_shape(self, text: str) -> None:
        self._require_gears("none")
        self._set_shapes(text)

    def set_custom_outsize(self, sizes: Sequence[int]) -> None:
        """The most bytes that each output may take."""
        if len(sizes) != len(self._outputs):
            raise ModelError(f"{len(sizes)} sizes were given for {len(self._outputs)} outputs")
        self._output_sizes = list(sizes)

    def run(self, output_names: Sequence[str], tensors: Sequence[Any]) -> list[Tensor]:
        names = [desc.name for desc in self._outputs]
        for name in set(output_names) - set(names):
            raise ModelError(f"the model has no output {name!r}: {nearest(name, names)}")
        if self._options.loop < 1:
            raise ValueError(f"loop is {self._options.loop}, but must be at least 1")
        ports = self._model.inputs
        given = in_order([port.name for port in ports], tensors)
        shapes: Sequence[Shape | None] = self._shapes or [port.shape for port in ports]
        arrays = list(map(_as_input, ports, shapes, given))
        for _ in range(self._options.loop):
            start = time.perf_counter()
            outputs = self._model.run(arrays)
            self._summary.exec_time_list.append((time.perf_counter() - start) * 1000)
        for name, output, most in zip(names, outputs, self._output_sizes):
            if output.nbytes > most:
                raise ModelError(f"output {name!r} takes {output.nbytes} bytes, but has {most}")
        results = [Tensor(outputs[names.index(name)]) for name in output_names]
        for result in results:
            result.device = self._device
        return results

    def sumary(self) -> Summary:
        return self._summary

    def reset_sumaryinfo(self) -> None:
        self._summary = Summary()

    def free_resource(self) -> None:
        self._model.close()

    def _require_gears(self, kind: str) -> None:
        own = self._model._gear_kind
        if own == kind:
            return
        if own == "none":
            raise ModelError(f"the model has no gears for {_GEARS[kind][0]}")
        raise ModelError("the model has gears for {}, which {} chooses".format(*_GEARS[own]))

    def _choose_gear(self, kind: str, numbers: list[int]) -> None:
        self._require_gears(kind)
        gears = {tuple(gear.numbers): shapes for shapes, gear in self._model._gears.items()}
        if tuple(numbers) not in gears:
            wanted, *listed = (",".join(map(str, each)) for each in (numbers, *gears))
            raise ModelError(f"{wanted} is none of the gears {'; '.join(listed)}")
        self._shapes = [shape or () for shape in gears[tuple(numbers)]]  # A gear's are all known.

    def _set_shapes(self, text: str) -> None:
        ports = self._model.inputs
        named = {port.name: port.shape for port in ports if _is_static(port.shape)}
        for entry in filter(str.strip, text.split(";")):
            name, _, sizes = entry.rpartition(":")
            if not name or not all(size.strip().isdecimal() for size in sizes.split(",")):
                raise ModelError(f"{entry.strip()!r} is not like name:1,3,224,224")
            named[name.strip()] = tuple(map(int, sizes.split(",")))
        shapes = tuple(in_order([port.name for port in ports], named))
        self._model._gear(shapes)  # It raises unless the model takes them.
        self._shapes = shapes


def _is_static(shape: Shape | None) -> bool:
    return shape is not None and -1 not in shape


def _as_input(port: Port, shape: Shape | None, data: Any) -> np.ndarray:
    """If the shape is known, the data is only its bytes."""
    array = np.asarray(data, order="C")
    if shape is None or not _is_static(shape):
        return array
    wanted = math.prod(shape) * port.dtype.itemsize
    if array.nbytes != wanted:
        raise ModelError(
            f"input {port.name!r} takes {wanted} bytes, as {port.dtype} {list(shape)}, "
            f"but got {array.nbytes}, as {array.dtype} {list(array.shape)}"
        )
    # A card would read integers as floats, or the reverse, and give a wrong answer in silence.
    are_integers = {each.kind in "biu" for each in (array.dtype, port.dtype)}
    if array.shape == shape and len(shape) > 1 and len(are_integers) > 1:
        raise ModelError(f"input {port.name!r} is {array.dtype}, but must be {port.dtype}")
    return array.reshape(-1).view(np.uint8).view(port.dtype).reshape(shape)


def _describe(desc: int, side: str, index: int) -> tensor_desc:
    def ask(what: str) -> Any:
        return getattr(acl.mdl, f"get_{side}_{what}")(desc, index)

    size, shape = ask("size_by_index"), ask("dims")[0]["dims"]
    return tensor_desc(
        ask("name_by_index"), dtype(ask("data_type")), ask("format"), shape, size, size
    )
