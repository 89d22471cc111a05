"""The aclnn function of an OpDef, called as C calls it. tests/packaging ships one in a wheel."""

import ctypes
import os
from ctypes import byref, c_double, c_int64, c_uint64, c_void_p
from pathlib import Path

import pytest
import torch

from cann_ascendc._operators import loading
from cann_ascendc._operators.aclnn import Function
from cann_ascendc._operators.folder import Folder
from cann_toolkit import _acl, _jit, _paths
from cann_toolkit._dtypes import AclDtype

HERE = Path(__file__).resolve().parent


def function_of(name):
    return Function(loading.Operator(Folder.at(HERE / name), "Ascend950").definition)


def test_the_parameters_are_named_and_ordered_as_cann_does():
    assert (
        "aclnnProbeGetWorkspaceSize(const aclTensor* x, const aclTensor* biasOptional, "
        "const aclTensorList* extras, aclTensor* stateRef, const aclTensor* lengthOptional, "
        "int64_t factor, bool flip, double gain, const aclIntArray* marksOptional, "
        "char* faultOptional, double limit, const aclTensor* yOut, const aclTensor* notesOut, "
        "uint64_t* workspaceSize, aclOpExecutor** executor);"
    ) in function_of("probe").header()


@pytest.fixture(scope="module")
def call(tmp_path_factory):
    function, folder = function_of("by_value"), tmp_path_factory.mktemp("generated")
    (folder / "aclnn_by_value.h").write_text(function.header())
    (folder / "source.cpp").write_text(function.source(os.path.relpath(HERE / "by_value", folder)))
    spec = _jit.BuildSpec(
        "generated",
        (folder / "source.cpp",),
        (_paths.home() / "include",),
        library_dirs=(_paths.home() / "lib64",),
        ld_flags=("-lsoft_npu_op_host", "-lnnopbase"),
    )
    (folder / "library.so").write_bytes(_jit.ensure_built(spec).read_bytes())
    base, library = loading.library(), ctypes.CDLL(str(folder / "library.so"))

    def call(value, places, y):
        dtype = {torch.float16: AclDtype.FLOAT16, torch.bfloat16: AclDtype.BF16}.get(y.dtype, 0)
        dims = (c_int64 * 1)(len(y))
        scalar = base.aclCreateScalar(byref(c_double(value)), AclDtype.DOUBLE)
        array = places and base.aclCreateIntArray((c_int64 * 2)(*places), 2)
        tensor = base.aclCreateTensor(dims, 1, dtype, None, 0, 2, dims, 1, y.data_ptr())
        size, executor = c_uint64(), c_void_p()
        status = library.aclnnByValueGetWorkspaceSize(
            *map(c_void_p, (scalar, array, tensor)), byref(size), byref(executor)
        )
        base.aclDestroyScalar(scalar)
        base.aclDestroyIntArray(array)
        base.aclDestroyTensor(tensor)
        stream = c_void_p(torch.npu.current_stream().npu_stream)
        return status or library.aclnnByValue(None, size, executor, stream)

    return call


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_scalar_is_rounded_to_the_columns_type(call, dtype):
    generator = torch.Generator().manual_seed(0)
    sampled = torch.randn(100, generator=generator) * 2.0 ** torch.arange(-30, 20, 0.5)
    edges = torch.tensor([0.0, -0.0, 1e-40, 2049.0, 2051.0, 65519.0, 65520.0, 3.4e38, -torch.inf])
    y = torch.empty(3, dtype=dtype, device="npu")
    for value in torch.cat([sampled, edges]):
        assert call(value.item(), [0, 1], y) == 0, _acl.recent_error()
        expected = torch.tensor([1.5, value, 1.5]).to(dtype)
        assert torch.equal(y.cpu().view(torch.int16), expected.view(torch.int16)), value


@pytest.mark.parametrize(
    ("places", "dtype", "status", "message"),
    [
        (None, torch.float16, 161001, "places is null, but it is required"),
        ([0, 1], torch.float32, 161002, "y has dtype float32, but it must be float16 or bfloat16"),
        (
            [0, 2**31],
            torch.float16,
            161002,
            "places has the value 2.14748e+09, which int32 cannot hold",
        ),
    ],
)
def test_bad_arguments_give_canns_statuses(call, places, dtype, status, message):
    assert call(1.0, places, torch.empty(3, dtype=dtype, device="npu")) == status
    assert _acl.recent_error() == f"ByValue: {message}"
