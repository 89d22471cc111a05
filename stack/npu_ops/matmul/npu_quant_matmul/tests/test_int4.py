"""int4 needs a stride of 1, so it cannot be among the samples, which get every layout."""

import pytest
import torch
import torch_npu

from tests.operators._contract import Call, assert_close
from tests.operators._formats import E2M1, E4M3
from tests.operators._products import codes, pack_int4, pack_scale, scale_of, spread

each_layout = pytest.mark.parametrize("along", [-1, -2])
each_height = pytest.mark.parametrize("rows", [1, 3, 11, 40])
DEPTH, COLUMNS = 776, 200


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def check(call, want):
    assert_close(call.npu()(torch_npu.npu_quant_matmul).cpu(), want, steps=2)
    assert call.meta()(torch_npu.npu_quant_matmul).shape == want.shape


@each_layout
@each_height
@pytest.mark.parametrize("bits", [4, 8])
def test_integer_sums_are_exact(bits, rows, along):
    x1, x2 = codes(rows, DEPTH, bits=bits), codes(DEPTH, COLUMNS, bits=bits)
    want = (x1.double() @ x2.double()).int()
    if bits == 4:
        x1, x2 = pack_int4(x1), pack_int4(x2, along)
    elif along == -2:
        x2 = x2.T.contiguous().T
    check(Call(x1, x2, torch.ones(1), output_dtype=torch.int32), want)


@each_layout
@each_height
def test_int4_in_groups(rows, along):
    x1, x2 = codes(rows, DEPTH, bits=4), codes(DEPTH, COLUMNS, bits=4)
    scale, offset, tokens = (
        torch.rand(4, COLUMNS),
        torch.randn(4, COLUMNS).half(),
        torch.rand(rows, 1),
    )
    weight = (x2 - spread(offset, DEPTH, 256)) * spread(scale, DEPTH, 256)
    options = {"offset": offset, "pertoken_scale": tokens, "group_sizes": [0, 0, 256]}
    call = Call(pack_int4(x1), pack_int4(x2, along), scale, output_dtype=torch.bfloat16, **options)
    check(call, (x1.double() @ weight * tokens).bfloat16())


@each_height
@pytest.mark.parametrize("groups", [(), (4,)])
def test_int8_by_int4(rows, groups):
    x1, x2 = codes(rows, DEPTH), codes(DEPTH, COLUMNS, bits=4)
    scale, tokens = pack_scale(torch.rand(*groups, COLUMNS)), torch.rand(rows, 1)
    weight = x2 * (spread(scale, DEPTH, 256) if groups else scale_of(scale))
    options = {"offset": 8 * weight.sum(0).float(), "pertoken_scale": tokens}
    call = Call(x1, pack_int4(x2), scale, output_dtype=torch.bfloat16, **options)
    check(call, (x1.double() @ weight * tokens).bfloat16())


def test_fp8_by_fp4_in_groups():
    x1, x2 = torch.randn(5, 96).to(E4M3.dtype), E2M1.encode(3 * torch.randn(38, 96))
    scale, y_scale = torch.rand(38, 3).bfloat16().T, pack_scale(torch.rand(1, 38))
    weight = E2M1.decode(x2).T * spread(scale, 96, 32)
    options = {"x2_dtype": E2M1.code, "y_scale": y_scale, "group_sizes": [0, 0, 32]}
    call = Call(x1, E2M1.store(x2).T, scale, output_dtype=torch.bfloat16, **options)
    check(call, (x1.double() @ weight * scale_of(y_scale)).bfloat16())
