import pytest
import torch
import torch_npu


@pytest.mark.parametrize("label", [2, 29])
def test_the_result_keeps_the_format(label):
    weight = torch_npu.npu_format_cast(torch.ones(16, 64, dtype=torch.int32).npu(), label)
    packed = torch_npu.npu_convert_weight_to_int4pack(weight)
    assert torch_npu.get_npu_format(packed) == label
    assert (packed == 0x11111111).all()
