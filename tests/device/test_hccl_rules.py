"""What one rank refuses by itself. scripts/hccl.py has the rules that need several."""

import pytest
import torch
import torch.distributed as dist


@pytest.fixture(scope="module", autouse=True)
def _group():
    dist.init_process_group("hccl", store=dist.HashStore(), rank=0, world_size=1)
    yield
    dist.destroy_process_group()


def ones(*shape, dtype=torch.float32):
    return torch.ones(shape, dtype=dtype).npu()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dist.all_reduce(ones(4, 3).T), r"strides \[1, 3\]. Tensors must be contiguous"),
        (lambda: dist.broadcast(ones(4, 4)[:, :2], 0), "must be contiguous"),
        (lambda: dist.all_gather([ones(3, 4)], ones(4, 3).T), "input_tensors.*contiguous"),
        (lambda: dist.all_gather([ones(4)[::2]], ones(2)), "output_tensors.*must be dense"),
        (lambda: dist.reduce_scatter(ones(2), [ones(1).expand(2)]), "must be dense"),
        (lambda: dist.recv(ones(1)), "src is None"),
        (lambda: dist.reduce(ones(1, dtype=torch.uint8), 0), "only all_reduce"),
        (lambda: dist.all_reduce(ones(1, dtype=torch.uint16)), "cannot reduce"),
        (
            lambda: dist.all_reduce(ones(1, dtype=torch.int32), dist._make_nccl_premul_sum(0.5)),
            "needs floating point",
        ),
    ],
)
def test_refusals(call, message):
    with pytest.raises(RuntimeError, match=message):
        call()


@pytest.mark.parametrize(
    ("dtype", "op"), [(torch.float64, dist.ReduceOp.SUM), (torch.int32, dist.ReduceOp.AVG)]
)
def test_some_reductions_need_an_ascend950(monkeypatch, dtype, op):
    x = ones(2, dtype=dtype)
    dist.all_reduce(x, op)
    assert x.tolist() == [1, 1]
    monkeypatch.setenv("SOFT_NPU_SOC", "Ascend910B3")
    with pytest.raises(RuntimeError, match="needs an Ascend950, but the chip is Ascend910B3"):
        dist.all_reduce(x, op)
