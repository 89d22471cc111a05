"""The arguments of one call, as the host library takes them."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from ctypes import c_bool, c_double, c_float, c_int, c_int64, c_void_p
from enum import IntEnum
from typing import Any

import torch

from cann_ascendc._operators import loading
from cann_ascendc._operators.definition import Attribute, Port
from cann_toolkit import _acl
from cann_toolkit._dtypes import BY_NAME, AclDtype

_ND = 2
_FORMAT_OF_RANK = {3: 47, 4: 0, 5: 30}  # NCL, NCHW and NCDHW, as ACLNN_CMD labels them.


class _Kind(IntEnum):
    """`softNpuArgumentKind`"""

    TENSOR = 0
    TENSOR_LIST = 1
    HOST_TENSOR = 2
    INT_ARRAY = 4
    FLOAT_ARRAY = 5
    BOOL_ARRAY = 6
    INT = 7
    FLOAT = 8
    BOOL = 9
    STRING = 10


class _Argument(ctypes.Structure):
    _fields_ = (("kind", c_int), ("value", c_void_p))


_NUMBERS: dict[str, tuple[_Kind, Any]] = {
    "int": (_Kind.INT, c_int64),
    "float": (_Kind.FLOAT, c_double),
    "bool": (_Kind.BOOL, c_bool),
}
_ARRAYS: dict[str, tuple[_Kind, Any, str]] = {
    "int[]": (_Kind.INT_ARRAY, c_int64, "IntArray"),
    "float[]": (_Kind.FLOAT_ARRAY, c_float, "FloatArray"),
    "bool[]": (_Kind.BOOL_ARRAY, c_bool, "BoolArray"),
}


class Arguments:
    """It owns the descriptors until `close`. Without `has_data`, they hold no address."""

    def __init__(self, operator: str, has_data: bool) -> None:
        self._operator = operator
        self._has_data = has_data
        self._library = loading.library()
        self._arguments: list[tuple[int, int | None]] = []
        self._descriptors: list[tuple[str, int]] = []
        self._kept: list[object] = []

    def close(self) -> None:
        for kind, descriptor in self._descriptors:
            getattr(self._library, f"aclDestroy{kind}")(descriptor)

    def for_c(self) -> tuple[ctypes.Array[_Argument], int]:
        structs = [_Argument(kind, value) for kind, value in self._arguments]
        return (_Argument * len(structs))(*structs), len(structs)

    def add_port(self, port: Port, value: torch.Tensor | Sequence[torch.Tensor] | None) -> None:
        if value is None:
            self._arguments.append((_Kind.TENSOR, None))
        elif not isinstance(value, torch.Tensor):
            members = [self._describe(port, member) for member in value]
            descriptor = self._create(
                "TensorList", (c_void_p * len(members))(*members), len(members)
            )
            self._arguments.append((_Kind.TENSOR_LIST, descriptor))
            # A list destroys its tensors.
            self._descriptors = [owned for owned in self._descriptors if owned[1] not in members]
        elif port.host_reads_values and self._has_data:
            # A copy waits for the stream, and is refused while a graph is captured.
            on_host = value.cpu().contiguous()
            self._kept.append(on_host)
            self._arguments.append((_Kind.HOST_TENSOR, self._describe(port, on_host)))
        else:
            self._arguments.append((_Kind.TENSOR, self._describe(port, value)))

    def add_attribute(self, attribute: Attribute, value: Any) -> None:
        if value is None:
            self._arguments.append((_Kind.INT, None))
        elif attribute.type in _ARRAYS:
            kind, element, name = _ARRAYS[attribute.type]
            self._arguments.append(
                (kind, self._create(name, (element * len(value))(*value), len(value)))
            )
        elif attribute.type == "str":
            self._add_by_address(_Kind.STRING, ctypes.create_string_buffer(value.encode()))
        else:
            kind, number = _NUMBERS[attribute.type]
            self._add_by_address(kind, number(value))

    def _add_by_address(self, kind: _Kind, value: Any) -> None:
        self._kept.append(value)
        self._arguments.append((kind, ctypes.addressof(value)))

    def _describe(self, port: Port, tensor: torch.Tensor) -> int:
        dtype = _acl_dtype(port, tensor.dtype)
        if dtype is None:
            raise RuntimeError(
                f"{self._operator}: {port.name} has dtype {tensor.dtype}, which the NPU lacks"
            )
        # Under torch.compile, int() fixes a symbolic size, since a shape function needs numbers.
        shape = [int(size) for size in tensor.shape]
        strides, offset, address, stored = None, 0, None, 0
        if self._has_data:
            storage = tensor.untyped_storage()
            strides, offset, address = (
                _int64s(tensor.stride()),
                int(tensor.storage_offset()),
                storage.data_ptr(),
            )
            stored = storage.nbytes() // tensor.element_size()
        if dtype.is_4bit:
            if not (shape and tensor.is_contiguous()):
                raise RuntimeError(
                    f"{self._operator}: {port.name} holds pairs of 4-bit values, so it must be "
                    "contiguous and not a scalar"
                )
            shape[-1] *= 2
            strides, offset, stored = None, offset * 2, stored * 2
        label = _FORMAT_OF_RANK.get(len(shape), _ND)
        return self._create(
            "Tensor",
            _int64s(shape),
            len(shape),
            dtype,
            strides,
            offset,
            label,
            _int64s([stored]),
            1,
            address,
        )

    def _create(self, kind: str, *arguments: object) -> int:
        descriptor: int = getattr(self._library, f"aclCreate{kind}")(*arguments)
        if not descriptor:
            raise RuntimeError(f"{self._operator}: {_acl.recent_error()}")
        self._descriptors.append((kind, descriptor))
        return descriptor


def torch_dtype(dtype: AclDtype) -> torch.dtype:
    """Bytes stand for a type that torch lacks, and for one of 4 bits."""
    found = getattr(torch, dtype.python_name or "", None) if dtype.scalar_type is not None else None
    return found if isinstance(found, torch.dtype) and not dtype.is_4bit else torch.uint8


def _acl_dtype(port: Port, dtype: torch.dtype) -> AclDtype | None:
    """The reverse of `torch_dtype`, where the port has just one type that bytes could stand for."""
    if dtype == torch.uint8:
        allowed = [each for each in AclDtype if each in port.types and torch_dtype(each) == dtype]
        if len(allowed) == 1:
            return allowed[0]
    return BY_NAME.get(str(dtype).removeprefix("torch."))


def _int64s(values: Sequence[int]) -> ctypes.Array[c_int64]:
    return (c_int64 * len(values))(*values)
