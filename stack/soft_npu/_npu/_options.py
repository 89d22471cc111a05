"""Switches that tune a card. They are remembered, for operators and extensions that ask."""

from __future__ import annotations

import ctypes
import enum
from types import SimpleNamespace
from typing import Any

from cann_toolkit import _paths

__all__ = [
    "CubeMathType",
    "aclnn",
    "config",
    "conv",
    "is_jit_compile_false",
    "matmul",
    "set_compile_mode",
    "set_option",
]

_ALLOWED_VALUES = {
    "ACL_PRECISION_MODE": ("allow_fp32_to_fp16", "must_keep_origin_dtype"),
    "ACL_OP_SELECT_IMPL_MODE": ("high_performance", "high_precision"),
    "ACL_OP_COMPILER_CACHE_MODE": ("disable", "enable", "force"),
    "ACL_AICORE_NUM": tuple(map(str, range(1, 33))),
    "ACL_OP_DEBUG_LEVEL": tuple(map(str, range(5))),
}


class CubeMathType(enum.IntEnum):
    """The precision in which a card's matrix unit may take float32."""

    KEEP_DTYPE = 0
    ALLOW_FP32_DOWN_PRECISION = 1
    USE_FP16 = 2
    USE_HF32 = 3
    FORCE_GRP_ACC_FOR_FP32 = 4


class _ForCxx(ctypes.Structure):
    """As in soft_npu/torch_options.h."""

    _fields_ = (
        ("matmul_allow_hf32", ctypes.c_bool),
        ("conv_allow_hf32", ctypes.c_bool),
        ("allow_internal_format", ctypes.c_bool),
        ("jit_compile", ctypes.c_bool),
        ("has_cube_math_type", ctypes.c_bool),
        ("cube_math_type", ctypes.c_int8),
    )


class _Switches(SimpleNamespace):
    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        _tell_cxx()


class _CubeSwitches(_Switches):
    def __setattr__(self, name: str, value: Any) -> None:
        if name == "allow_hf32" and not isinstance(value, bool):
            raise TypeError(f"allow_hf32 must be a bool, not {type(value).__name__}")
        if name == "cube_math_type" and value is not None:
            value = CubeMathType(value)
        super().__setattr__(name, value)


config = _Switches(allow_internal_format=False)
matmul = _CubeSwitches(allow_hf32=False, cube_math_type=None)
conv = _CubeSwitches(allow_hf32=True)
aclnn = SimpleNamespace(allow_hf32=True)

_options: dict[str, str] = {}


def set_option(option: dict[str, Any]) -> None:
    if not isinstance(option, dict):
        raise TypeError(f"set_option: option must be a dict, not {type(option).__name__}")
    values = {key: str(value) for key, value in option.items()}
    for key, allowed in _ALLOWED_VALUES.items():
        if key in values and values[key] not in allowed:
            raise ValueError(
                f"set_option: {key} is {values[key]!r}, but must be one of {', '.join(allowed)}"
            )
    _options.update(values)
    _tell_cxx()


def set_compile_mode(jit_compile: bool = False) -> None:
    set_option({"jitCompile": "enable" if jit_compile else "disable"})


def is_jit_compile_false() -> bool:
    return _options.get("jitCompile") != "enable"


def _tell_cxx() -> None:
    library = ctypes.CDLL(str(_paths.torch_npu_library()))
    shared = _ForCxx.in_dll(library, "softNpuCurrentTorchOptions")
    shared.matmul_allow_hf32 = matmul.allow_hf32
    shared.has_cube_math_type = matmul.cube_math_type is not None
    shared.cube_math_type = matmul.cube_math_type or 0
    shared.conv_allow_hf32 = conv.allow_hf32
    shared.allow_internal_format = bool(config.allow_internal_format)
    shared.jit_compile = not is_jit_compile_false()
