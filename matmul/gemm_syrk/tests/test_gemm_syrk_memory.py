import pytest
import torch

import cann_ops_nn


def test_c_must_not_overlap_a():
    both = torch.ones(7, 4).half().npu()
    with pytest.raises(RuntimeError, match="c overlaps a"):
        cann_ops_nn.gemm_syrk(both[:4], both[3:])


def test_neighbours_in_one_storage_are_fine():
    a, c = torch.ones(2, 4, 4).half().npu()
    assert cann_ops_nn.gemm_syrk(a, c) is c
    assert (c == 5).all() and (a == 1).all()
