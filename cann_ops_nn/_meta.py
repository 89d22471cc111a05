"""For Meta kernels: the checks and dtype codes of cann_ops_nn/wrapper.h, on symbolic shapes."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from typing import Any

import torch

_ACL_OFFSET = 256


class _BadArgument(RuntimeError):
    pass


class AclDtype(IntEnum):
    FLOAT = 0
    FLOAT16 = 1
    INT8 = 2
    INT32 = 3
    UINT8 = 4
    INT16 = 6
    INT64 = 9
    DOUBLE = 11
    BOOL = 12
    BF16 = 27
    INT4 = 29
    HIFLOAT8 = 34
    FLOAT8_E5M2 = 35
    FLOAT8_E4M3FN = 36
    FLOAT8_E8M0 = 37
    FLOAT4_E2M1 = 40
    FLOAT4_E1M2 = 41

    @property
    def is_4bit(self) -> bool:
        return self in (AclDtype.INT4, AclDtype.FLOAT4_E2M1, AclDtype.FLOAT4_E1M2)


# The ScalarType number, and the name of the torch dtype that holds such values.
_TORCH = {
    AclDtype.UINT8: (0, "uint8"),
    AclDtype.INT8: (1, "int8"),
    AclDtype.INT16: (2, "int16"),
    AclDtype.INT32: (3, "int32"),
    AclDtype.INT64: (4, "int64"),
    AclDtype.FLOAT16: (5, "float16"),
    AclDtype.FLOAT: (6, "float32"),
    AclDtype.DOUBLE: (7, "float64"),
    AclDtype.BOOL: (11, "bool"),
    AclDtype.BF16: (15, "bfloat16"),
    AclDtype.FLOAT8_E5M2: (23, "float8_e5m2"),
    AclDtype.FLOAT8_E4M3FN: (24, "float8_e4m3fn"),
    AclDtype.FLOAT8_E8M0: (44, "float8_e8m0fnu"),
    AclDtype.FLOAT4_E2M1: (45, "uint8"),
}
_BY_CODE = {_ACL_OFFSET + dtype: dtype for dtype in AclDtype}
_BY_CODE.update({number: dtype for dtype, (number, _) in _TORCH.items()})


def naming_errors(operator: str, meta: Callable[..., Any]) -> Callable[..., Any]:
    def kernel(*args: Any, **kwargs: Any) -> Any:
        try:
            return meta(*args, **kwargs)
        except _BadArgument as error:
            raise RuntimeError(f"{operator}: {error}") from None

    return kernel


def check(condition: bool | torch.SymBool, message: Callable[[], str]) -> None:
    try:
        torch._check(condition)
    except RuntimeError:
        raise _BadArgument(message()) from None


def check_rank(tensor: torch.Tensor, name: str, at_least: int) -> None:
    wanted = f"{at_least} dimension{'' if at_least == 1 else 's'}"
    check(
        tensor.dim() >= at_least, lambda: f"{_has(tensor, name)}, but must have at least {wanted}"
    )


def wrap_dim(tensor: torch.Tensor, name: str, dim: int) -> int:
    check_rank(tensor, name, 1)
    rank = tensor.dim()
    check(-rank <= dim < rank, lambda: f"{_has(tensor, name)}, so dim {dim} is out of range")
    return dim % rank


def halved(tensor: torch.Tensor, name: str, dim: int = -1) -> list[int]:
    shape, index = list(tensor.shape), wrap_dim(tensor, name, dim)
    which = "last dimension" if dim == -1 else f"dimension {dim}"
    check(shape[index] % 2 == 0, lambda: f"{_has(tensor, name)}, but its {which} must be even")
    shape[index] //= 2
    return shape


def acl_dtype(code: int, name: str) -> AclDtype:
    wanted = "a torch dtype that the NPU has, or an aclDataType plus 256"
    check(code in _BY_CODE, lambda: f"{name} is {code}, but must be {wanted}")
    return _BY_CODE[code]


def torch_dtype(dtype: AclDtype) -> torch.dtype:
    """The dtype that holds such values: uint8 where torch has none, and for 4 bits."""
    return getattr(torch, _TORCH[dtype][1], torch.uint8) if dtype in _TORCH else torch.uint8


def _has(tensor: torch.Tensor, name: str) -> str:
    return f"{name} has shape {list(tensor.shape)}"
