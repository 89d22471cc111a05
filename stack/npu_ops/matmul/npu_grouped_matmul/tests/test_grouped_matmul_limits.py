"""What depends on the chip, or on a weight's format."""

import pytest
import torch
import torch_npu

from tests.operators._contract import Call

X, WEIGHT, ENDS = torch.ones(6, 4), torch.ones(4, 8), torch.tensor([2, 6])
JOINED = {"group_type": 0, "split_item": 2}

ONLY_ON_950 = {
    "must have rank 2": Call([X], [torch.ones(2, 4, 8)], group_list=[2, 6], **JOINED),
    "must be ends": Call([X], [WEIGHT] * 2, group_list=[2, 4], group_list_type=1, **JOINED),
    "group_type -1 with split_item 2": Call([X] * 2, [WEIGHT] * 2, group_type=-1, split_item=2),
    "a tensor as group_list": Call([X], [WEIGHT], group_list=ENDS[1:], group_type=0),
    "1024 groups": Call([X], [torch.ones(1025, 4, 8)], group_list=torch.full([1025], 6), **JOINED),
    "a transposed x": Call([torch.ones(4, 6).T], [WEIGHT] * 2, group_list=ENDS, **JOINED),
    "128 tensors": Call([X] * 129, [WEIGHT] * 129, group_type=-1),
}


@pytest.mark.parametrize("message", ONLY_ON_950)
def test_older_chips_take_less(monkeypatch, message):
    call = ONLY_ON_950[message].npu()
    assert all((y == 4).all() for y in call(torch_npu.npu_grouped_matmul))
    monkeypatch.setenv("SOFT_NPU_SOC", "Ascend910B3")
    with pytest.raises(RuntimeError, match=f"{message}.*Ascend950"):
        call(torch_npu.npu_grouped_matmul)


@pytest.mark.parametrize(
    ("dtype", "stored", "is_transposed", "fits"),
    [
        (torch.float16, (16, 48), False, True),
        (torch.float16, (16, 8), False, False),
        (torch.bfloat16, (24, 16), False, False),
        (torch.int8, (16, 32), False, True),
        (torch.int8, (32, 16), False, False),
        (torch.int8, (16, 32), True, True),
        (torch.int8, (32, 16), True, False),
    ],
)
def test_a_tiled_weight_has_whole_tiles(monkeypatch, dtype, stored, is_transposed, fits):
    monkeypatch.setenv("SOFT_NPU_SOC", "Ascend910B3")
    weight = torch_npu.npu_format_cast(torch.ones(stored, dtype=dtype).npu(), 29)
    weight = weight.T if is_transposed else weight
    x = torch.ones(2, len(weight), dtype=dtype).npu()
    result_dtype = torch.int32 if dtype == torch.int8 else dtype
    call = Call([x], [weight], group_type=-1, output_dtype=result_dtype)
    if fits:
        assert (call(torch_npu.npu_grouped_matmul)[0] == len(weight)).all()
    else:
        with pytest.raises(RuntimeError, match=r"in FRACTAL_NZ.*SOFT_NPU_CHECKS=0"):
            call(torch_npu.npu_grouped_matmul)
