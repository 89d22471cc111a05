"""Builds a file of kernels/ once, and runs its cases on numpy arrays."""

import ctypes
import functools
import tempfile
from pathlib import Path

import ml_dtypes
import numpy as np

from cann_ascendc._bisheng import main as bisheng

KERNELS = Path(__file__).parent / "kernels"
BYTES = 8192
TYPES = {
    "float": np.float32,
    "half": np.float16,
    "bfloat16_t": ml_dtypes.bfloat16,
    "fp8_e4m3fn_t": ml_dtypes.float8_e4m3fn,
    "fp8_e5m2_t": ml_dtypes.float8_e5m2,
    **{f"{name}_t": np.dtype(name).type for name in ("int8", "uint8", "int16", "int32", "int64")},
}
NONE, RINT, FLOOR, CEIL, ROUND, TRUNC, ODD = range(7)


@functools.cache
def _library(name, arch):
    with tempfile.TemporaryDirectory() as folder:
        source, built = KERNELS / f"{name}.asc", Path(folder, f"{name}.so")
        flags = [f"--npu-arch={arch}", "-O0", "-shared", "-Wl,-Bsymbolic"]
        assert bisheng([str(source), "-o", str(built), *flags]) == 0
        return ctypes.CDLL(str(built))


def _padded(values):
    memory = np.zeros(BYTES, np.uint8)
    if values is not None:
        given = np.ascontiguousarray(values).reshape(-1).view(np.uint8)
        memory[: given.size] = given
    return memory


def runner(name, arch):
    def run(case, a=None, b=None, *, p=(), d=None, to=None):
        """Returns all of d afterwards. It starts as zeros, and has the type of a, unless told."""
        arrays = [_padded(a), _padded(b), _padded(d)]
        arrays.append(np.array([*(value % 2**64 for value in map(int, p)), *[0] * 12], np.uint64))
        function = getattr(_library(name, arch), f"case_{case}")
        function.restype = ctypes.c_char_p
        error = function(*(ctypes.c_void_p(array.ctypes.data) for array in arrays))
        assert error is None, error.decode()
        return arrays[2].view(to or a.dtype)

    return run


def sample(dtype, count=2048, seed=0):
    """Floats are multiples of 1/16 up to 4, so that short sums are exact in any order."""
    random = np.random.default_rng(seed)
    if np.issubdtype(dtype, np.integer):
        limits = np.iinfo(dtype)
        return random.integers(limits.min, limits.max, count, dtype, endpoint=True)
    return (random.integers(-64, 65, count) / 16).astype(dtype)


def assert_starts_with(got, want):
    """The rest must still be zeros."""
    want = np.asarray(want).reshape(-1)
    np.testing.assert_array_equal(got[: want.size], want)
    assert not got[want.size :].any()
