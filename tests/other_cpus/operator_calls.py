"""Records the aclnn calls that the operators' samples make, forward and backward."""

import contextlib
import ctypes
import dataclasses
import math
import struct
from ctypes import POINTER, byref, c_int, c_int64, c_uint64, c_void_p

import torch

from cann_ops_nn import _symbols
from cann_toolkit import _acl, _paths
from tests.operators._contract import FLOATS, tensors_of
from tests.operators._folders import all_operators
from tests.operators._running import deterministic
from tests.other_cpus.headers import signatures
from tests.other_cpus.recording import Recording, counted, numbers, sized

_NUMBERS = {
    "bool": ctypes.c_bool,
    "int8_t": ctypes.c_int8,
    "int": c_int,
    "aclDataType": c_int,
    "int32_t": ctypes.c_int32,
    "int64_t": c_int64,
    "float": ctypes.c_float,
    "double": ctypes.c_double,
}
_FOUR_BITS = {29, 40, 41}  # ACL_INT4, ACL_FLOAT4_E2M1 and ACL_FLOAT4_E1M2.
# Where instruction sets part ways: in max and min, in conversions, and in flushing to zero.
_SPECIAL = (math.nan, math.inf, -math.inf, -0.0, 0.0, 1e-40, -1e-7, 6e4, -3e38)


class _TensorInfo(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("offset", c_int64),
        ("dtype", c_int),
        ("format", c_int),
        ("rank", c_uint64),
        ("dims", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("storage_rank", c_uint64),
        ("storage_dims", POINTER(c_int64)),
    )


class _Call:
    """Reads the descriptors of a first phase."""

    def __init__(self, function, types, values):
        self._base = ctypes.CDLL(str(_paths.library("nnopbase")))
        self._function, self._storages = function, {}  # By address: index, bytes and dtype.
        self._arguments = b"".join(map(self._argument, types, values))
        self._before = self._contents()

    def finished(self):
        dtypes = [dtype for _, _, dtype in self._storages.values()]
        return Recording(self._function, self._before, self._arguments, self._contents(), dtypes)

    def _contents(self):
        return [ctypes.string_at(at, size) for at, (_, size, _) in self._storages.items()]

    def _argument(self, kind, value):
        if kind in _NUMBERS:
            return struct.pack("<d", value) if isinstance(value, float) else numbers(value)
        if not value:
            return numbers(False)
        return (
            numbers(True)
            + {
                "char*": lambda: sized(ctypes.string_at(value)),
                "aclIntArray*": lambda: counted(self._items("IntArray", value)),
                "aclScalar*": lambda: self._scalar(value),
                "aclTensorList*": lambda: self._list(value),
                "aclTensor*": lambda: self._tensor(value),
            }[kind]()
        )

    def _items(self, kind, handle):
        items, count = POINTER(c_int64)(), c_uint64()
        getattr(self._base, f"softNpuRead{kind}")(c_void_p(handle), byref(items), byref(count))
        return items[: count.value]

    def _scalar(self, handle):
        data, dtype = c_void_p(), c_int()
        self._base.softNpuReadScalar(c_void_p(handle), byref(data), byref(dtype))
        size = _acl.library().aclDataTypeSize(dtype.value)
        return numbers(dtype.value) + sized(ctypes.string_at(data, size))

    def _list(self, handle):
        tensors = [self._argument("aclTensor*", each) for each in self._items("TensorList", handle)]
        return numbers(len(tensors)) + b"".join(tensors)

    def _tensor(self, handle):
        self._base.softNpuReadTensor(c_void_p(handle), byref(info := _TensorInfo()))
        dims, strides = info.dims[: info.rank], info.strides[: info.rank]
        reach = info.offset + 1 + sum((size - 1) * step for size, step in zip(dims, strides))
        bits = 4 if info.dtype in _FOUR_BITS else 8 * _acl.library().aclDataTypeSize(info.dtype)
        needed = (reach * bits + 7) // 8 if all(dims) else 0
        index, size, _ = self._storages.get(info.data, (len(self._storages), 0, None))
        self._storages[info.data] = index, max(size, needed), info.dtype
        shapes = map(counted, (dims, strides, info.storage_dims[: info.storage_rank]))
        return numbers(index, info.dtype, info.format, info.offset) + b"".join(shapes)


class _Recorder:
    """Stands between the wrappers and the kernel library, from their first calls on."""

    def __init__(self):
        self.recordings, self._callbacks, self._call = [], [], None
        self._find, _symbols.find = _symbols.find, self._intercept

    def _intercept(self, *names):
        found = self._find(*names)
        if len(names) != 2 or not (types := signatures().get(names[1])):
            return found
        passed = [_NUMBERS.get(kind, c_void_p) for kind in types]
        plan_type = ctypes.CFUNCTYPE(c_int, *passed, c_void_p, c_void_p)
        launch_type = ctypes.CFUNCTYPE(c_int, c_void_p, c_uint64, c_void_p, c_void_p)

        @plan_type
        def plan(*values):
            self._call = _Call(names[1], types, values)
            return plan_type(found.addresses[0])(*values)

        @launch_type
        def launch(*values):
            if (status := launch_type(found.addresses[1])(*values)) == 0:
                self.recordings.append(self._call.finished())
            return status

        self._callbacks += [plan, launch]
        addresses = [ctypes.cast(phase, c_void_p).value for phase in (plan, launch)]
        return dataclasses.replace(found, addresses=addresses)


def _with_special_values(tensor):
    """Few enough that most rows stay finite."""
    if tensor.dtype not in FLOATS or tensor.numel() < 32:
        return tensor
    tensor = tensor.clone(memory_format=torch.contiguous_format)
    places = torch.randperm(tensor.numel())[:4]
    chosen = torch.tensor(_SPECIAL)[torch.randint(len(_SPECIAL), places.shape)]
    tensor.view(-1)[places] = chosen.to(tensor.dtype)
    return tensor


def _run(operator, call):
    given = {**dict(enumerate(call.args)), **call.kwargs}
    for tensor in tensors_of([given.get(key) for key in operator.differentiable]):
        tensor.requires_grad_(tensor.is_floating_point())
    results = tensors_of(call(operator.function))
    if operator.differentiable and (output := results[operator.gradient_output]).requires_grad:
        output.backward(torch.randn(output.shape).to(output))


def recordings(wanted):
    """Pairs of a name and a recording."""
    recorder = _Recorder()
    for operator in all_operators():
        for index, call in enumerate(operator.seeded_samples() if wanted(operator.name) else ()):
            for variant in "", " with special values":
                given = call.map(_with_special_values) if variant else call
                refusals = [RuntimeError] if variant else []
                with deterministic(), contextlib.suppress(*refusals):
                    _run(operator, given.npu())
                name = f"{operator.name}, sample {index}{variant}"
                yield from ((name, recording) for recording in recorder.recordings)
                recorder.recordings.clear()
