import torch

import cann_ops_nn


def column_scales(rows, ends):
    x = torch.full((rows, 64), 448.0).half().npu()
    results = cann_ops_nn.grouped_dynamic_mx_quant_with_dual_axis(x, torch.tensor(ends).npu())
    return results[3][:, 0].tolist()


def test_each_group_starts_at_its_own_row_of_scales():
    assert column_scales(135, [60, 70, 135]) == [[127, 127], [127, 0], [0, 0], [127, 127], [127, 0]]


def test_only_undefined_scales_are_nan_when_strict(monkeypatch):
    monkeypatch.setenv("SOFT_NPU_STRICT", "1")
    empty_group, left_over, beyond = [255, 255], [0, 0], [255, 255]
    assert column_scales(128, [60, 60, 70]) == [
        [127, 127],
        empty_group,
        [127, 0],
        left_over,
        beyond,
    ]
