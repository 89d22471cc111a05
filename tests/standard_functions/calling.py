"""Calls the standard functions of libopapi.so on CPU tensors, as their table declares them."""

import contextlib
import ctypes
import functools
from ctypes import byref, c_int64, c_uint64, c_void_p
from pathlib import Path

import torch

from cann_toolkit import _acl, _paths
from cann_toolkit._dtypes import BY_NAME

TABLE = Path(__file__).resolve().parents[2] / "stack/cann_toolkit/opapi/standard/functions.txt"
ND = 2
_PLAIN = {
    "i64": c_int64,
    "i8": ctypes.c_int8,
    "bool": ctypes.c_bool,
    "text": ctypes.c_char_p,
    "float": ctypes.c_float,
    "double": ctypes.c_double,
}
_SCALARS = {bool: torch.bool, int: torch.int64, float: torch.float64}


def _read_table():
    """For each function, the type and name of each parameter."""
    functions = {}
    for row in TABLE.read_text().splitlines():
        if not row[:1].isupper():
            continue
        names, listed, _ = row.split(" | ")
        parameters = [tuple(parameter.split()) for parameter in listed.split(", ")]
        for entry in names.split(", "):
            name = entry.split()[0]
            functions[name] = parameters
            if "+" in entry:
                functions[f"Inplace{name}"] = [("O", "selfRef"), *parameters[1:-1]]
    return functions


FUNCTIONS = _read_table()
# Written without the table.
_OTHERS = {
    "TransMatmulWeight": ["O"],
    "FusedInferAttentionScoreV2": [
        *"TLLTTII",
        *"T" * 16,
        "I",
        *["i64", "double", "i64", "i64", "text", *["i64"] * 5, "bool", "i64", "i64", "W", "W"],
    ],
    "GroupedMatmulV3": [*"LLLLLLLT", "i64", "i64", "L"],
}


class RefusedError(Exception):
    def __init__(self, status):
        super().__init__(f"{status}: {_acl.recent_error()}")
        self.status = status


def check(status):
    if status:
        raise RefusedError(status)


@functools.cache
def library():
    return _acl.with_signatures(ctypes.CDLL(str(_paths.library("opapi"))))


@contextlib.contextmanager
def device():
    check(_acl.library().aclrtSetDevice(0))
    yield
    check(_acl.library().aclrtResetDevice(0))


def code_of(dtype):
    return int(BY_NAME[str(dtype).removeprefix("torch.")])


def integers(values):
    return (c_int64 * len(values))(*values)


def describe(x, format=ND):
    shape, strides, start = integers(x.shape), integers(x.stride()), x.untyped_storage().data_ptr()
    layout = (shape, x.dim(), code_of(x.dtype), strides, x.storage_offset(), format, None, 0)
    return c_void_p(library().aclCreateTensor(*layout, start))


def _converted(kind, value, stack):
    if value is None or isinstance(value, c_void_p):
        return value
    if kind in _PLAIN:
        return _PLAIN[kind](value)
    if kind == "DT":
        return code_of(value)
    if kind == "S":
        held = torch.tensor(value, dtype=_SCALARS[type(value)])
        what, handle = "Scalar", library().aclCreateScalar(held.data_ptr(), code_of(held.dtype))
    elif kind == "I":
        what, handle = "IntArray", library().aclCreateIntArray(integers(value), len(value))
    elif kind == "L":
        items = (c_void_p * len(value))(*map(describe, value))
        what, handle = "TensorList", library().aclCreateTensorList(items, len(value))
    else:
        what, handle = "Tensor", describe(value).value
    stack.callback(library()[f"aclDestroy{what}"], c_void_p(handle))
    return c_void_p(handle)


def plan(name, *arguments):
    """The first phase, whose descriptors are gone when it returns."""
    size, executor = c_uint64(), c_void_p()
    kinds = _OTHERS.get(name) or [kind for kind, _ in FUNCTIONS[name]]
    assert len(kinds) == len(arguments)
    with contextlib.ExitStack() as stack:
        given = [_converted(kind, value, stack) for kind, value in zip(kinds, arguments)]
        check(library()[f"aclnn{name}GetWorkspaceSize"](*given, byref(size), byref(executor)))
    return size.value, executor


def launch(name, size, executor):
    workspace = torch.empty(size, dtype=torch.uint8)
    check(library()[f"aclnn{name}"](c_void_p(workspace.data_ptr()), c_uint64(size), executor, None))


def call(name, *arguments):
    launch(name, *plan(name, *arguments))
