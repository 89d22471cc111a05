"""Loads and runs an `.om` through the C interface."""

from __future__ import annotations

import ctypes
import functools
import itertools
import math
import os
import struct
import threading
import weakref
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from cann_toolkit import _acl

from .. import _om
from .._dtypes import FROM_ACL, TO_ACL
from .._errors import AtcError, ModelError, nearest

Shape = tuple[int, ...]
# Makes an output of a type and shape, and returns it with its address.
Allocate = Callable[[np.dtype, Shape], tuple[Any, int]]
_CACHE_LINE = 64
SPOILT_BY_OVERFLOW = 207003
_BAD_PARAMETER, _BAD_FILE, _BAD_ALLOC = 100000, 145006, 200000


class Port(NamedTuple):
    """An input or output. A size that varies is -1, and the shape of an unknown rank is None."""

    name: str
    dtype: np.dtype
    shape: Shape | None


class _Gear(NamedTuple):
    numbers: list[int]
    outputs: list[tuple[Port, Shape | None, int]]  # With their shapes and bytes, if known.
    unknown_outputs: list[int]  # The executor allocates these.


@functools.cache
def executor_operators() -> frozenset[str]:
    names = map(_acl.library().softNpuModelOperator, itertools.count())
    return frozenset(name.decode() for name in itertools.takewhile(bool, names))


def _check(status: int) -> None:
    if status:
        raise ModelError(_acl.recent_error() or f"error {status}", status)


def _current_context() -> int | None:
    context = ctypes.c_void_p()
    if _acl.library().aclrtGetCurrentContext(ctypes.byref(context)):
        _acl.recent_error()  # Having none is fine.
    return context.value


def _restore_context(context: int | None) -> None:
    """A thread that had a context of its own gets it back."""
    if context is not None:
        _acl.library().aclrtSetCurrentContext(context)


class _Loaded:
    """A model's id, with the context in which alone it runs. It holds a reference to the device."""

    def __init__(self, path: str | os.PathLike[str], device: int | None) -> None:
        acl, number, identifier = _acl.library(), ctypes.c_int32(device or 0), ctypes.c_uint32()
        own = _current_context()
        try:
            if device is None and own is not None:
                _check(acl.aclrtGetDevice(ctypes.byref(number)))
            _check(acl.aclrtSetDevice(number))
            self.device = number.value
            self.context = own if device is None and own is not None else _current_context()
            try:
                _check(acl.aclrtSetCurrentContext(self.context))
                _check(acl.aclmdlLoadFromFile(os.fsencode(path), ctypes.byref(identifier)))
            except BaseException:
                acl.aclrtResetDevice(self.device)
                raise
        finally:
            _restore_context(own)
        self.id = identifier.value

    def unload(self) -> None:
        own = _current_context()
        _acl.library().aclrtSetCurrentContext(self.context)
        _acl.library().aclmdlUnload(self.id)
        _restore_context(own)
        _acl.library().aclrtResetDevice(self.device)


def try_loading(path: str | os.PathLike[str]) -> None:
    """Raises what loading would, unless there is no device to load on."""
    count = ctypes.c_uint32()
    if _acl.library().aclrtGetDeviceCount(ctypes.byref(count)) == 0 and count.value:
        _Loaded(path, None).unload()


def load(path: str | os.PathLike[str], device: int | None = None) -> Model:
    """Loads an `.om`. Raises ModelError if it cannot."""
    return Model(path, device)


class Model:
    """A loaded `.om`. Threads may share one; their calls take turns."""

    def __init__(self, path: str | os.PathLike[str], device: int | None = None) -> None:
        self._loaded = _Loaded(path, device)
        self._id = self._loaded.id
        self._unload = weakref.finalize(self, self._loaded.unload)
        self._unload.atexit = False
        try:
            model = _om.read(path, verify=False).model
        except AtcError as error:
            self.close()
            raise ModelError(error.message, _BAD_FILE) from error
        self.inputs, self.outputs = (
            list(map(_port, model[side])) for side in ("inputs", "outputs")
        )
        self._names = [port.name for port in self.inputs]
        self._gear_kind, self._gears = model["gear_kind"], {}
        for graph in model["graphs"]:
            inputs, outputs = (
                tuple(_shape(graph["values"][index]) for index in graph[side])
                for side in ("inputs", "outputs")
            )
            unknown = [index for index, shape in enumerate(outputs) if shape is None]
            self._gears[inputs] = _Gear(
                graph["gear"], list(map(_sized, self.outputs, outputs)), unknown
            )
        self._lock = threading.Lock()
        has_gears = self._gear_kind != "none"
        self._in = _Dataset(len(self.inputs) + has_gears)
        self._out = _Dataset(len(self.outputs))
        self._ranged_inputs = [
            index
            for index, port in enumerate(self.inputs)
            if not has_gears and (port.shape is None or -1 in port.shape)
        ]
        self._gear_data = data = ctypes.create_string_buffer(ctypes.sizeof(_acl.IODims))
        self._gear_place = [ctypes.addressof(data), len(data)] if has_gears else []
        buffers = len(self.inputs) + has_gears + len(self.outputs)
        self._pack_places = struct.Struct(f"{2 * buffers}Q").pack
        handles = (self._id, self._loaded.context, self._in.handle, self._out.handle)
        self._execute_at = functools.partial(_acl.library().softNpuModelExecuteAt, *handles)

    def run(self, inputs: Mapping[str, Any] | Sequence[Any] | np.ndarray) -> list[np.ndarray]:
        """Takes arrays by name or in order, and returns the outputs in order.

        The inputs' shapes choose the gear.
        """
        arrays = list(map(_as_array, self.inputs, in_order(self._names, inputs)))
        return self._execute([(_address(array), array.shape) for array in arrays], _new_array)

    def __call__(self, *inputs: Any, **named: Any) -> Any:
        """As `run`, but a single output is returned alone."""
        outputs = self.run(self._bind(inputs, named))
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    def close(self) -> None:
        self._unload()

    def __enter__(self) -> Model:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _bind(self, inputs: Sequence[Any], named: dict[str, Any]) -> list[Any]:
        if not named:
            return in_order(self._names, inputs)
        return in_order(self._names, dict(**dict(zip(self._names, inputs)), **named))

    def _execute(self, inputs: list[tuple[int, Shape]], allocate: Allocate) -> list[Any]:
        """Each input is the address of dense data of its port's type, and a shape."""
        shapes = tuple([shape for _, shape in inputs])
        gear = self._gear(shapes)
        places: list[int] = []
        for port, (address, shape) in zip(self.inputs, inputs):
            places += address, math.prod(shape) * port.dtype.itemsize
        places += self._gear_place
        results = []
        for port, known, size in gear.outputs:
            result, address = (None, 0) if known is None else allocate(port.dtype, known)
            results.append(result)
            places += address, size
        with self._lock:
            if self._gear_kind != "none":
                self._choose(gear.numbers)
            for index in self._ranged_inputs:
                self._in.describe(index, self.inputs[index].dtype, shapes[index])
            try:
                _check(_acl.with_interrupt_check(self._execute_at, self._pack_places(*places)))
                for index in gear.unknown_outputs:
                    results[index] = self._out.copy(index, self.outputs[index].dtype, allocate)
            finally:
                for index in gear.unknown_outputs:
                    self._out.free(index)
        return results

    def _gear(self, shapes: tuple[Shape, ...]) -> _Gear:
        if gear := self._gears.get(shapes):
            return gear
        for port, shape in zip(self.inputs, shapes):
            wanted = port.shape or ()
            if len(shape) != len(wanted) or any(b not in (a, -1) for a, b in zip(shape, wanted)):
                message = (
                    f"input {port.name!r} has shape {list(shape)}, but must have {list(wanted)}"
                )
                raise ModelError(message)
        if self._gear_kind == "none":
            return next(iter(self._gears.values()))
        listed = "; ".join(",".join(map(str, gear.numbers)) for gear in self._gears.values())
        given = ", ".join(str(list(shape)) for shape in shapes)
        raise ModelError(f"inputs of shape {given} fit none of the gears {listed}", 145013)

    def _choose(self, gear: list[int]) -> None:
        acl, where = _acl.library(), (self._id, self._in.handle, len(self.inputs))
        if self._gear_kind == "batch":
            _check(acl.aclmdlSetDynamicBatchSize(*where, *gear))
        elif self._gear_kind == "image":
            _check(acl.aclmdlSetDynamicHWSize(*where, *gear))
        else:
            _check(acl.aclmdlSetInputDynamicDims(*where, ctypes.byref(_acl.IODims.of(gear))))


def in_order(names: list[str], inputs: Any) -> list[Any]:
    if isinstance(inputs, (dict, Mapping)):  # The first is quicker to recognise.
        if inputs.keys() == set(names):
            return [inputs[name] for name in names]
        for name in inputs.keys() - names:
            raise ModelError(f"the model has no input {name!r}: {nearest(str(name), names)}")
        missing = next(name for name in names if name not in inputs)
        raise ModelError(f"input {missing!r} is missing")
    given = list(inputs) if isinstance(inputs, (list, tuple)) else [inputs]
    if len(given) != len(names):
        raise ModelError(f"{len(given)} inputs were given, but the model takes {names}")
    return given


class _Dataset:
    def __init__(self, count: int) -> None:
        self._acl = acl = _acl.library()
        self.handle = acl.aclmdlCreateDataset()
        self._buffers = [acl.aclCreateDataBuffer(None, 0) for _ in range(count)]
        weakref.finalize(self, acl.aclmdlDestroyDataset, self.handle).atexit = False
        for buffer in self._buffers:
            acl.aclmdlAddDatasetBuffer(self.handle, buffer)
            weakref.finalize(self, acl.aclDestroyDataBuffer, buffer).atexit = False

    def describe(self, index: int, dtype: np.dtype, shape: Shape) -> None:
        desc = _acl.create_tensor_desc(TO_ACL[dtype], shape)
        _check(0 if desc else _BAD_PARAMETER)
        status = self._acl.aclmdlSetDatasetTensorDesc(self.handle, desc, index)
        self._acl.aclDestroyTensorDesc(desc)
        _check(status)

    def copy(self, index: int, dtype: np.dtype, allocate: Allocate) -> Any:
        """An output that the executor allocated."""
        shape = _acl.tensor_desc_dims(self._acl.aclmdlGetDatasetTensorDesc(self.handle, index))
        result, address = allocate(dtype, shape)
        source = self._acl.aclGetDataBufferAddr(self._buffers[index])
        ctypes.memmove(address, source, math.prod(shape) * dtype.itemsize)
        return result

    def free(self, index: int) -> None:
        if address := self._acl.aclGetDataBufferAddr(self._buffers[index]):
            self._acl.aclrtFree(address)
            self._acl.aclUpdateDataBuffer(self._buffers[index], None, 0)


def _shape(described: dict[str, Any]) -> Shape | None:
    return None if described.get("shape") is None else tuple(described["shape"])


def _sized(port: Port, shape: Shape | None) -> tuple[Port, Shape | None, int]:
    return port, shape, 0 if shape is None else math.prod(shape) * port.dtype.itemsize


def _port(described: dict[str, Any]) -> Port:
    name = described.get("tensor") or described["name"]
    return Port(name, FROM_ACL[described["dtype"]], _shape(described))


def _as_array(port: Port, data: Any) -> np.ndarray:
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise ModelError(f"input {port.name!r} is not an array: {error}") from error
    if array.dtype != port.dtype:
        if hasattr(data, "dtype"):
            raise ModelError(f"input {port.name!r} is {array.dtype}, but must be {port.dtype}")
        array = _from_python(port, data, array)
    return array if array.flags.c_contiguous and array.flags.aligned else array.copy()


def _from_python(port: Port, data: Any, array: np.ndarray) -> np.ndarray:
    """Python's own numbers have no width, so they take the input's if they fit in it."""
    if port.dtype.kind in "iu":
        # Not `array`, which holds integers as floats if no one integer type has them all.
        numbers = np.asarray(data, object)
        if all(isinstance(number, Integral) for number in numbers.flat):
            limits = np.iinfo(port.dtype)
            for number in numbers.flat:
                if not limits.min <= int(number) <= limits.max:
                    raise _does_not_fit(port, number)
            return numbers.astype(port.dtype)
    elif port.dtype.kind != "b" and array.dtype.kind in "biuf":
        with np.errstate(over="ignore"):
            converted = array.astype(port.dtype)
        for number in array[np.isfinite(array) & ~np.isfinite(converted)]:
            raise _does_not_fit(port, number)
        return converted
    raise ModelError(f"input {port.name!r} is {array.dtype}, but must be {port.dtype}")


def _does_not_fit(port: Port, number: Any) -> ModelError:
    return ModelError(f"input {port.name!r} holds {number}, which does not fit in {port.dtype}")


def _address(array: np.ndarray) -> int:
    if array.flags.writeable and array.size and array.dtype.isbuiltin == 1:  # Three times as quick.
        return ctypes.addressof(ctypes.c_char.from_buffer(array.data))
    return array.ctypes.data


def _new_array(dtype: np.dtype, shape: Shape) -> tuple[np.ndarray, int]:
    """It starts a cache line, or else each store of a whole vector would straddle two."""
    try:
        room = np.empty(math.prod(shape) * dtype.itemsize + _CACHE_LINE, np.uint8)
    except MemoryError as error:
        raise ModelError(f"an output is too large: {error}", _BAD_ALLOC) from error
    start = _address(room)
    skip = -start % _CACHE_LINE
    return np.ndarray(shape, dtype, room, skip), start + skip
