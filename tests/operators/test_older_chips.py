"""Modes of torch_npu's operators that an Ascend910 lacks, each beside a call that it takes."""

import pytest
import torch

from tests.operators._contract import Call
from tests.operators._folders import all_operators
from tests.operators._running import check_against_reference


def half(*shape):
    return torch.randn(shape).half()


def rotary(width=64, **options):
    return Call(*(half(1, 1, 1, width) for _ in range(4)), **options)


def softmax(rows, columns):
    return Call(half(1, 1, rows, columns), half(1, 1, rows, columns) > 0)


def quantize(dtype):
    return Call(half(2, 8), torch.ones(8), None, dtype)


def scatter(dtype):
    return Call(half(4, 8).to(dtype), torch.tensor([[2]]), half(1, 8).to(dtype))


def routing(mode):
    return Call(half(2, 64), torch.ones(2, 1).int(), expert_num=2, quant_mode=mode)


FP8, X = torch.float8_e4m3fn, half(2, 128)
TAKEN_AND_REFUSED = {
    "npu_apply_rotary_pos_emb": (
        rotary(),
        [rotary(32), rotary(layout="BNSD"), rotary(rotary_mode="quarter")],
    ),
    "npu_dynamic_block_quant": (
        Call(X),
        [Call(X.float()), Call(X, dst_type=FP8), Call(X, col_block_size=64)],
    ),
    "npu_moe_init_routing_v2": (routing(1), [routing(3)]),
    "npu_quantize": (quantize(torch.qint8), [quantize(FP8)]),
    "npu_scaled_masked_softmax": (softmax(32, 64), [softmax(1, 32), softmax(32, 40)]),
    "npu_scatter_nd_update_": (scatter(torch.float16), [scatter(FP8)]),
}
OPERATORS = [op for op in all_operators() if op.name in TAKEN_AND_REFUSED]


@pytest.mark.parametrize("limited", OPERATORS, ids=lambda op: op.name)
def test_a_refusal_names_the_chip(limited, monkeypatch):
    taken, refused = TAKEN_AND_REFUSED[limited.name]
    monkeypatch.setenv("SOFT_NPU_SOC", "Ascend910B3")
    check_against_reference(limited, taken)
    for call in refused:
        with pytest.raises(RuntimeError, match="Ascend910B3"):
            call.npu()(limited.function)
