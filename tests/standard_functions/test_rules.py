"""The rules that the standard functions share: promotion, overlap, formats and repeated calls."""

import ctypes
import itertools
import re
import subprocess
from ctypes import byref, c_uint64, c_void_p
from pathlib import Path

import pytest
import torch

from cann_ops_nn import _symbols
from cann_toolkit import _acl, _paths
from cann_toolkit._dtypes import AclDtype
from tests.standard_functions.calling import (
    FUNCTIONS,
    TABLE,
    RefusedError,
    call,
    check,
    describe,
    device,
    integers,
    launch,
    library,
    plan,
)
from tests.standard_functions.cases import NUMBERS, delta_rule, delta_rule_samples


@pytest.fixture(autouse=True)
def _seeded_device():
    torch.manual_seed(0)
    with device():
        yield


def test_aclnn_cmd_finds_every_function():
    for name in FUNCTIONS:
        found = _symbols.find(f"aclnn{name}GetWorkspaceSize", f"aclnn{name}")
        assert found.library.name == "libopapi_math.so"
    assert library().aclnnRmsNorm


@pytest.mark.parametrize("libraries", [["-lopapi"], ["-lopapi_nn", "-lopapi_math"]])
def test_a_c_program_links_all_that_the_headers_declare(libraries, tmp_path):
    home = _paths.home()
    headers = sorted(home.glob("include/aclnnop/aclnn_*.h"))
    declared = re.findall(r"aclnnStatus\s+(aclnn\w+)\(", "".join(map(Path.read_text, headers)))
    assert {f"aclnn{name}" for name in FUNCTIONS} < set(declared)
    source = "".join(f'#include "{header}"\n' for header in headers)
    source += f"void* functions[] = {{{', '.join(declared)}}};\nint main(void) {{ return 0; }}\n"
    paths = [f"-I{home}/include", f"-L{home}/lib64", "-o", tmp_path / "program"]
    command = ["cc", "-xc", "-", *paths, *libraries, "-lnnopbase", "-lacl_op_compiler"]
    subprocess.run(command, input=source, text=True, check=True)


def test_the_manual_lists_the_table():
    page = (TABLE.parents[4] / "docs/standard-functions.md").read_text()
    groups = page[page.index("| Group |") : page.index("## Common rules")]
    listed = re.findall(r"`(\w+)`(\\\*)?", groups)
    names = {name for name, _ in listed} | {f"Inplace{name}" for name, star in listed if star}
    assert names == set(FUNCTIONS)


def test_two_tensors_promote_as_in_torch():
    for first, second in itertools.product((*NUMBERS, torch.bool, torch.uint8), repeat=2):
        x, y = ((100 * torch.rand(20)).to(dtype) for dtype in (first, second))
        out = torch.empty(20, dtype=torch.float64)
        call("Mul", x, y, out)
        assert torch.equal(out, (x * y).double()), (first, second)


@pytest.mark.parametrize(
    ("name", "dtypes", "scalar", "words"),
    [
        ("Add", (torch.int32, torch.uint32, torch.int64), [1], "cannot be combined"),
        ("Add", (torch.int32, torch.int32, torch.int32), [0.5], "must be an integer"),
        ("Add", (torch.int32, torch.float32, torch.int32), [1], "cannot hold"),
        ("Mm", (torch.float64,) * 3, [0], "has dtype"),
        ("Relu", (torch.float16, torch.float32), [], "must have the dtype of self"),
        ("PowTensorScalar", (torch.int32, torch.int32), [-1], "negative power"),
    ],
)
def test_dtypes_that_are_refused(name, dtypes, scalar, words):
    *inputs, out = (torch.ones(2, 2, dtype=dtype) for dtype in dtypes)
    with pytest.raises(RefusedError, match=words):
        call(name, *inputs, *([out, *scalar] if name == "Mm" else [*scalar, out]))


@pytest.mark.parametrize("dtype", [torch.int8, torch.int32, torch.int64])
def test_nan_becomes_the_integer_zero(dtype):
    out = torch.ones(2, dtype=dtype)
    call("Cast", torch.tensor([torch.nan, -2.5]), dtype, out)
    assert out.tolist() == [0, -2]


@pytest.mark.parametrize(
    ("mode", "wanted"), [(0, 1 + 2**-12), (1, 1 + 2**-11), (2, 1), (3, 1 + 2**-11)]
)
def test_cube_math_type_rounds_the_operands(mode, wanted):
    weight, out = (1 + 2**-12) * 2.0 ** torch.arange(6).view(2, 3).T, torch.zeros(3, 2)
    call("Mm", torch.eye(3), weight, out, mode)
    assert torch.equal(out, wanted * 2.0 ** torch.arange(6).view(2, 3).T)


@pytest.mark.parametrize("mode", [2, 3])
def test_cube_math_type_leaves_bfloat16_alone(mode):
    x, out = torch.tensor([[2.0**20]]).bfloat16(), torch.zeros(1, 1)
    call("Mm", x, x, out, mode)
    assert out.item() == 2**40


def test_a_total_and_a_range_may_have_leading_ones():
    total, steps = torch.zeros(1), torch.zeros(1, 1, 3)
    call("ReduceSum", torch.ones(5), [0], False, torch.float32, total)
    call("Arange", 1, 4, 1, steps)
    assert (total.tolist(), steps.tolist()) == ([5], [[[1, 2, 3]]])


@pytest.mark.parametrize(("strides", "overlaps"), [((5, 5), True), ((2, 1), True), ((3, 2), False)])
def test_an_output_whose_elements_share_memory_is_refused(strides, overlaps):
    x, out = torch.randn(2, 3), torch.zeros(16).as_strided((2, 3), strides)
    if overlaps:
        with pytest.raises(RefusedError, match="must not share memory"):
            call("Neg", x, out)
    else:
        call("Neg", x, out)
        assert torch.equal(out, -x)


def test_the_delta_rule_stores_the_state_after_each_token():
    for sample in delta_rule_samples(lambda *shape: torch.randn(shape).bfloat16()):
        out, wanted = delta_rule(*sample)
        for states in (sample[4].clone(), sample[4].mT.contiguous().mT):
            call("RecurrentGatedDeltaRule", *sample[:4], states, *sample[5:], out)
            torch.testing.assert_close(states, wanted)


def test_the_third_grouped_product_takes_running_totals():
    x, weight, out = (
        torch.randn(5, 16).half(),
        torch.randn(2, 16, 8).half(),
        torch.empty(5, 8).half(),
    )
    call("GroupedMatmulV3", [x], [weight], *[None] * 5, torch.tensor([2, 5]), 3, 0, [out])
    wanted = torch.cat([x[:2].float() @ weight[0].float(), x[2:].float() @ weight[1].float()])
    torch.testing.assert_close(out, wanted.half())


def test_the_second_inference_attention_adds_its_shift():
    query, key, value = torch.randn(3, 1, 2, 5, 16).half()
    shift, out = torch.randn(1, 2, 5, 5).half(), torch.empty_like(query)
    options = (2, 0.3, 65535, 65535, b"BNSD", 2, 0, 0, 0, 0, False, 0, 0)
    tensors = (query, [key], [value], shift, *[None] * 20)
    call("FusedInferAttentionScoreV2", *tensors, *options, out, None)
    weights = (0.3 * query.float() @ key.float().mT + shift).softmax(-1)
    torch.testing.assert_close(out.float(), weights @ value.float(), rtol=2e-3, atol=2e-3)


def test_an_output_may_overlap_an_input():
    x = torch.randn(40, 40)
    for name, arguments, formula in [
        ("Add", lambda y: (y, y.T, 1, y), x + x.T),
        ("Add", lambda y: (y, y[0], 1, y), x + x[0]),
        ("Mm", lambda y: (y, y, y, 0), x @ x),
        ("Permute", lambda y: (y, [1, 0], y), x.T),
        ("Roll", lambda y: (y, [3], [0], y), x.roll(3, 0)),
        ("Softmax", lambda y: (y, 0, y), x.softmax(0)),
        ("InplaceCopy", lambda y: (y[1:], y[:-1]), torch.cat([x[:1], x[:-1]])),
    ]:
        y = x.clone()
        call(name, *arguments(y))
        torch.testing.assert_close(y, formula)


def test_a_workspace_that_overlaps_an_argument_spoils_nothing():
    memory, out = torch.randn(4096), torch.empty(20, 20)
    x, before = memory[:400].view(20, 20), memory.clone()
    size, executor = plan("Add", x.T, x, 1, out)
    assert 0 < size < memory.nbytes
    check(library().aclnnAdd(c_void_p(memory.data_ptr()), c_uint64(size), executor, None))
    assert torch.equal(memory, before)
    assert torch.equal(out, x.T + x)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_large_result_is_streamed_with_the_same_bits(dtype):
    # An odd width, so that rows start anywhere in a cache line.
    rows = torch.randn(33, 1001).to(dtype)
    copies = (16 << 20) // rows.nbytes + 1
    large, other = (
        rows.repeat(copies, 1),
        torch.float16 if dtype == torch.bfloat16 else torch.float32,
    )
    for name, arguments in [
        ("Muls", lambda x, out: (x, 0.3, out)),
        ("Softmax", lambda x, out: (x, 1, out)),
        ("LayerNorm", lambda x, out: (x, [1001], None, None, 0.1, out, None, None)),
        ("Cast", lambda x, out: (x.to(torch.bfloat16), other, out.view(other))),
    ]:
        wanted, found = torch.zeros_like(rows), torch.zeros_like(large)
        call(name, *arguments(rows, wanted))
        call(name, *arguments(large, found))
        assert torch.equal(found.view(torch.int16), wanted.repeat(copies, 1).view(torch.int16)), (
            name
        )


def test_dense_operands_need_no_workspace():
    x, out, half = torch.randn(64, 64), torch.empty(64, 64), torch.empty(64, 64).half()
    for name, *arguments in [
        ("Add", x, x[0].expand(64, 64), 2, out),
        ("InplaceAdd", x, x, 1),
        ("Softmax", x, 1, out),
        ("Cast", x, half.dtype, half),
        ("Matmul", x, x.T, out, 0),
    ]:
        size, executor = plan(name, *arguments)
        launch(name, size, executor)
        assert size == 0, name


def test_a_product_takes_a_weight_that_was_made_fractal_nz():
    x, weight, count = torch.randn(3, 20).half(), torch.randn(20, 35).half(), c_uint64()
    shape = c_void_p(library().aclCreateIntArray(integers(weight.shape), 2))
    check(library().aclnnCalculateMatmulWeightSize(shape, byref(count)))
    assert count.value == 32 * 48
    memory = torch.empty(count.value, dtype=torch.float16)
    handle, out = describe(memory[:700].view(20, 35).copy_(weight)), torch.empty(3, 35)
    call("TransMatmulWeight", handle)
    assert torch.equal(memory[16:32], weight[1, :16])
    call("Mm", x, handle, out, 0)
    torch.testing.assert_close(out, x.float() @ weight.float())


def test_an_image_with_its_channels_last_is_refused():
    x = torch.ones(1, 2, 2, 2)
    with pytest.raises(RefusedError, match="channels must come first"):
        call("UpsampleNearest2d", describe(x, format=1), [2, 2], x.clone())


def test_a_repeatable_executor_follows_new_addresses():
    x, y, out, other_y, other_out = torch.randn(5, 8)
    x, y, out, other_y, other_out = (row.clone() for row in (x, y, out, other_y, other_out))
    handles = [describe(tensor) for tensor in (x, y, out)]
    size, executor = plan("Mul", *handles)
    with pytest.raises(RefusedError, match="not repeatable"):
        check(library().aclSetTensorAddr(executor, 1, handles[1], other_y.data_ptr()))
    check(library().aclSetAclOpExecutorRepeatable(executor))
    check(library().aclSetInputTensorAddr(executor, 1, handles[1], other_y.data_ptr()))
    check(library().aclSetOutputTensorAddr(executor, 0, handles[2], other_out.data_ptr()))
    launch("Mul", size, executor)
    assert torch.equal(other_out, x * other_y)
    with pytest.raises(RefusedError, match="index is 3"):
        check(library().aclSetTensorAddr(executor, 3, handles[2], out.data_ptr()))

    # The checks of memory follow too.
    acl, block, host = _acl.library(), c_void_p(), ctypes.create_string_buffer(32)
    check(acl.aclrtMalloc(byref(block), 32, 0))
    with pytest.raises(RefusedError, match="out runs past the end"):
        check(library().aclSetTensorAddr(executor, 2, handles[2], block.value + 4))
    check(library().aclSetTensorAddr(executor, 2, handles[2], block))
    launch("Mul", size, executor)
    assert acl.aclrtMemcpy(host, 32, block, 32, 2) == 900001
    check(acl.aclrtSynchronizeStream(None))
    check(acl.aclrtFree(block))
    with pytest.raises(RefusedError, match="out was freed"):
        launch("Mul", size, executor)
    check(library().aclDestroyAclOpExecutor(executor))


def test_an_empty_view_may_give_its_storage_a_negative_length():
    for rows in (0, 1):
        layout = (integers([rows, 2]), 2, 0, integers([4, 1]), 0, 2, integers([-2]), 1)
        assert bool(library().aclCreateTensor(*layout, None)) == (rows == 0)


def test_descriptors_can_be_measured_and_changed():
    x, y, out, size = torch.ones(2), torch.randn(3), torch.empty(3), c_uint64()
    handle = describe(x)
    check(library().aclInitTensor(handle, integers([3]), 1, 0, None, 0, 2, None, 0, None))
    check(library().aclSetRawTensorAddr(handle, y.data_ptr()))
    call("Neg", handle, out)
    assert torch.equal(out, -y)
    scalar = library().aclCreateScalar(x.data_ptr(), 0)
    scalars = library().aclCreateScalarList((c_void_p * 1)(scalar), 1)
    check(library().aclGetScalarListSize(scalars, byref(size)))
    assert size.value == 1
    check(library().aclDestroyScalarList(scalars))
    assert (
        library().aclDestroyScalar(scalar)
        == library().aclGetScalarListSize(scalars, byref(size))
        == 161002
    )


@pytest.mark.parametrize("dtype", [torch.float8_e4m3fn, torch.float8_e5m2])
def test_casts_to_and_from_fp8(dtype):
    codes, values = torch.arange(256).to(torch.uint8).view(dtype), torch.empty(256)
    call("Cast", codes, torch.float32, values)
    torch.testing.assert_close(values, codes.float(), rtol=0, atol=0, equal_nan=True)
    x = torch.cat([values, 30 * torch.randn(99)])
    out = torch.empty(len(x), dtype=dtype)
    call("Cast", x, dtype, out)
    torch.testing.assert_close(out.float(), x.to(dtype).float(), rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize(
    ("dtype", "wanted"),
    [(AclDtype.FLOAT4_E2M1, [0.5, -1.5, 3, 6]), (AclDtype.HIFLOAT8, [0.5, -1.375, 3, torch.inf])],
)
def test_casts_to_and_from_the_formats_that_torch_lacks(dtype, wanted):
    x, codes, size = (
        torch.tensor([0.5, -1.4, 3, 1e9]),
        torch.zeros(4, dtype=torch.uint8),
        integers([4]),
    )
    handle = c_void_p(
        library().aclCreateTensor(size, 1, dtype, None, 0, 2, None, 0, codes.data_ptr())
    )
    call("Cast", x, c_void_p(dtype), handle)
    call("Cast", handle, torch.float32, x)
    assert x.tolist() == wanted
