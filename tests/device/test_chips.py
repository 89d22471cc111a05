import ctypes

import pytest
import torch

from cann_toolkit import _acl, _paths
from tests.operators._folders import all_operators

ONLY_ON_950 = [
    "swiglu_group",
    "swiglu_group_backward",
    "swiglu_group_quant",
    "swiglu_group_quant_backward",
    "cross_entropy_sum_exp_and_index_logit",
    "matmul_emu_split_weight",
]
NAMES = {
    "Ascend950": ["", "PR", "DT", "PR_9599", "PR_957b", "DT_95A1"],
    "Ascend910_93": ["", "91", "92", "81", "82", "72", "62", "63"],
    "Ascend910B": ["", "1", "2", "2C", "3", "4", "4-1"],
    "Ascend910": ["", "A", "ProA", "ProB", "PremiumA"],
    "Ascend310P": ["", "1", "2", "3", "4", "5", "7"],
    "Ascend310B": ["", "1", "4"],
    "Ascend310": [""],
}


@pytest.mark.parametrize("family", NAMES)
def test_a_real_name_finds_its_family(monkeypatch, family):
    get_chip = ctypes.CDLL(str(_paths.library("soft_npu_core"))).softNpuGetChip
    get_chip.restype = ctypes.POINTER(ctypes.c_char_p)  # The name is its first member.
    for suffix in NAMES[family]:
        monkeypatch.setenv("SOFT_NPU_SOC", family + suffix)
        assert torch.npu.get_device_name() == family + suffix
        assert get_chip()[0].decode() == family


@pytest.mark.parametrize(
    ("name", "nearest"),
    [
        ("Acsend950PR", "Ascend950PR"),
        ("ascend910b3", "Ascend910B3"),
        ("Ascend910B9", "Ascend910B1"),
        ("Ascend9500", "Ascend950"),
        ("Ascend950PR_9999", "Ascend950PR_9599"),
        ("Ascend910_9399", "Ascend910_9391"),
        ("310P3", "Ascend310P3"),
    ],
)
def test_a_misspelt_name_is_refused(monkeypatch, name, nearest):
    monkeypatch.setenv("SOFT_NPU_SOC", name)
    message = f"SOFT_NPU_SOC is '{name}', but must name a chip. The nearest is {nearest}"
    acl, count = _acl.library(), ctypes.c_uint32()
    assert acl.aclInit(None) == 100000 and message in _acl.recent_error()
    assert acl.aclrtGetDeviceCount(ctypes.byref(count)) == 100000 and message in _acl.recent_error()
    with pytest.raises(ValueError, match="must name a chip"):
        torch.npu.get_device_name()


def test_the_default_is_a_real_chip():
    assert torch.npu.get_device_name() == "Ascend950PR_9599"


@pytest.mark.parametrize("name", ONLY_ON_950)
def test_an_operator_that_the_chip_lacks_raises(monkeypatch, name):
    (operator,) = (operator for operator in all_operators() if operator.name == name)
    call = operator.seeded_samples()[0].npu()
    monkeypatch.setenv("SOFT_NPU_SOC", "Ascend910B3")
    with pytest.raises(RuntimeError, match="needs an Ascend950, but the chip is Ascend910B3"):
        call(operator.function)
