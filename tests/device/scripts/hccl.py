"""Run by each rank. Expected values are worked out on the CPU, by one process."""

import copy
import os
import warnings
from unittest import mock

import pytest
import torch
import torch.distributed as dist
import torch.distributed._functional_collectives as functional
import torch.distributed.checkpoint as checkpoint
import torch_npu
from torch import nn
from torch.distributed import ReduceOp
from torch.distributed.algorithms.ddp_comm_hooks import default_hooks
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor import Replicate, Shard, distribute_tensor, parallel

RANK, RANKS = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
EVERYONE = range(RANKS)


def close(got, expected):
    assert all(tensor.is_npu for tensor in (got if isinstance(got, list) else [got]))
    torch.testing.assert_close(got, expected, check_device=False)


def data(rank, *shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(rank))


def check_reductions():
    stacked = torch.stack([data(rank, 2 * RANKS, 3) for rank in EVERYONE])
    for op, reduce in (
        (ReduceOp.SUM, torch.sum),
        (ReduceOp.AVG, torch.mean),
        (ReduceOp.MAX, torch.amax),
    ):
        expected = reduce(stacked, 0)
        x = stacked[RANK].npu()
        close(dist.all_reduce(x, op, async_op=True).get_future().wait(), [expected])
        x = stacked[RANK].npu()
        dist.reduce(x, 1, op)
        if RANK == 1:
            close(x, expected)
        x, share = stacked[RANK].npu(), torch.empty(2, 3, device="npu")
        work = dist.reduce_scatter_tensor(share, x, op, async_op=True)
        assert work.wait() and work.is_completed()
        close(work.result(), [share])
        close([share, *work.get_future().wait()], [expected.chunk(RANKS)[RANK]] * 2)
        close(x, stacked[RANK])
        sizes = [RANKS + 1] + [1] * (RANKS - 1)
        share = torch.empty(sizes[RANK], 3, device="npu")
        dist.reduce_scatter(share, list(x.split(sizes)), op)
        close(share, expected.split(sizes)[RANK])
    x = stacked[RANK].npu()
    dist.reduce_scatter_tensor(x[:2, 1], stacked[RANK, :, 1].contiguous().npu())
    close(x[:2, 1], stacked.sum(0)[:, 1].chunk(RANKS)[RANK])
    close(x[:, 0], stacked[RANK, :, 0])
    for factor in (0.25, torch.tensor([0.25]).npu()):
        x = stacked[RANK].npu()
        dist.all_reduce(x, dist._make_nccl_premul_sum(factor))
        close(x, stacked.sum(0) / 4)
    close(functional.all_reduce(stacked[RANK].npu(), "avg", dist.group.WORLD) + 0, stacked.mean(0))


def check_integer_reductions():
    formulas = {
        ReduceOp.SUM: sum,
        ReduceOp.MAX: max,
        ReduceOp.MIN: min,
        ReduceOp.AVG: lambda values: sum(values) // RANKS,
    }
    firsts = {torch.int16: 3000, torch.uint8: 200, torch.uint64: 2**63 + 5}
    for dtype, first in firsts.items():
        values = [first, *range(1, RANKS)]
        for op, formula in formulas.items():
            x = torch.tensor([values[RANK]], dtype=dtype).npu()
            dist.all_reduce(x, op)
            assert x.tolist() == [formula(values)], (dtype, op)
    flags = torch.tensor([True, RANK == 0, False]).npu()
    dist.all_reduce(flags)
    assert flags.view(torch.uint8).tolist() == [1, 1, 0]


def check_strides():
    images = [data(rank, 2, 3, 2, 2).to(memory_format=torch.channels_last) for rank in EVERYONE]
    x = images[RANK].npu()
    dist.all_reduce(x)
    close(x, sum(images))
    gathered = [torch.empty(3, 2, device="npu").T for _ in EVERYONE]
    dist.all_gather(gathered, data(RANK, 2, 3).npu())
    close(gathered, [data(rank, 2, 3) for rank in EVERYONE])


def check_disagreements():
    def ones(count=2, dtype=torch.float32):
        return torch.ones(count, dtype=dtype, device="npu")

    is_odd = RANK == 1
    dtype, op = (torch.int32, ReduceOp.MAX) if is_odd else (torch.float32, ReduceOp.SUM)
    count = 2 + is_odd
    cases = [
        ("dtype.*float32, and rank 1 has torch.int32", lambda: dist.all_reduce(ones(2, dtype))),
        ("dtype", lambda: dist.broadcast(ones(2, dtype), 0)),
        ("count.*2, and rank 1 has 3", lambda: dist.all_reduce(ones(count))),
        ("count", lambda: dist.all_gather_into_tensor(ones(count * RANKS), ones(count))),
        ("count", lambda: dist.reduce_scatter_tensor(ones(count), ones(count * RANKS))),
        ("count", lambda: dist.all_to_all_single(ones(count * RANKS), ones(count * RANKS))),
        ("reduction.*SUM, and rank 1 has MAX", lambda: dist.all_reduce(ones(), op)),
        ("root", lambda: dist.broadcast(ones(), int(is_odd))),
        ("collective", lambda: dist.broadcast(ones(), 0) if is_odd else dist.all_reduce(ones())),
    ]
    for subject, call in cases:
        with pytest.raises(RuntimeError, match=f"disagree on the {subject}"):
            call()

    shared = torch.ones(1, device="npu:0")
    if os.environ["LOCAL_WORLD_SIZE"] != "1":
        with pytest.raises(RuntimeError, match="ranks 0 and 1 both use device 0"):
            dist.all_reduce(shared)
    with mock.patch.dict(os.environ, HCCL_NPU_SOCKET_PORT_RANGE="auto"):
        dist.all_reduce(shared)
    assert shared.item() == RANKS


def check_order_of_messages():
    x, first, second = (torch.full((1,), value, device="npu") for value in (1.0, 10.0, 20.0))
    # Rank 1 joins the collective only after messages that rank 0 sends after starting it.
    if RANK == 1:
        dist.recv(second, 0, tag=2)
        dist.recv(first, 0, tag=1)
        assert (second.item(), first.item()) == (10, 20)
    work = dist.all_reduce(x, async_op=True)
    if RANK == 0:
        dist.send(first, 1, tag=1)
        dist.send(second, 1, tag=2)
    work.wait()
    assert x.item() == RANKS


def check_order_of_collectives():
    """A group's calls are in order, so one wait serves them all. gloo alone would mix them up."""
    for finish in lambda last: last.wait(), lambda last: torch.npu.synchronize():
        part = torch.full((1 << 18,), RANK + 1.0, device="npu")
        whole, flag = part.new_empty(RANKS * len(part)), part[:1].clone()
        dist.all_reduce(part, async_op=True)
        dist.all_gather_into_tensor(whole, part, async_op=True)
        finish(dist.all_reduce(flag, async_op=True))
        assert whole.unique().tolist() == flag.tolist() == [RANKS * (RANKS + 1) / 2]


def check_graphs():
    x, graph = torch.zeros(4, device="npu"), torch.npu.NPUGraph()
    with torch.npu.graph(graph):
        y = x + RANK
        dist.all_reduce(y)
    for value in 1, 2:
        x.fill_(value)
        graph.replay()
        assert y.tolist() == [RANKS * value + sum(range(RANKS))] * 4


def check_movement():
    for dtype in (torch.bfloat16, torch.int16, torch.bool, torch.float8_e4m3fn):
        parts = [data(rank, 4).mul(3).relu().to(dtype) for rank in EVERYONE]
        x, gathered = parts[RANK].npu(), torch.empty(4 * RANKS, dtype=dtype, device="npu")
        dist.all_gather_into_tensor(gathered, x)
        close(gathered.float(), torch.cat([part.float() for part in parts]))
        dist.broadcast(x, 1)
        close(x.float(), parts[1].float())
    for rows in ([2] * RANKS, EVERYONE):
        gathered = [torch.empty(count, 2, device="npu") for count in rows]
        dist.all_gather(gathered, data(RANK, rows[RANK], 2).npu())
        close(gathered, [data(rank, rows[rank], 2) for rank in EVERYONE])

    def message(source, target):  # Rank 0 sends itself nothing.
        return data(source * RANKS + target, source + 2 * target, 3)

    outgoing = [message(RANK, rank).npu() for rank in EVERYONE]
    incoming = [message(rank, RANK) for rank in EVERYONE]
    joined = torch.zeros_like(torch.cat(incoming)).npu()
    dist.all_to_all_single(
        joined, torch.cat(outgoing), [*map(len, incoming)], [*map(len, outgoing)]
    )
    close(joined, torch.cat(incoming))
    parts = [torch.zeros_like(part).npu() for part in incoming]
    dist.all_to_all(parts, outgoing)
    close(parts, incoming)

    x, before = torch.empty(3, device="npu"), (RANK - 1) % RANKS
    ring = [
        dist.P2POp(dist.irecv, x, before),
        dist.P2POp(dist.isend, data(RANK, 3).npu(), (RANK + 1) % RANKS),
    ]
    for work in dist.batch_isend_irecv(ring):
        work.wait()
    close(x, data(before, 3))
    dist.scatter(x, [data(rank, 3).npu() for rank in EVERYONE] if RANK == 0 else None)
    close(x, data(RANK, 3))
    names = [None] * RANKS
    dist.all_gather_object(names, f"rank {RANK}")
    assert names == [f"rank {rank}" for rank in EVERYONE]
    dist.barrier()


def check_refusals():
    x = torch.ones(RANKS, dtype=torch.int32, device="npu")
    for op in (ReduceOp.BAND, ReduceOp.BOR, ReduceOp.BXOR):
        with pytest.raises(RuntimeError, match=r"Cannot use ReduceOp.B.* with HCCL"):
            dist.all_reduce(x, op)
    with pytest.raises(RuntimeError, match="cpu"):
        dist.all_reduce(x.cpu())
    with pytest.raises(RuntimeError, match="output_tensor is on cpu"):
        dist.all_gather_into_tensor(x.cpu(), x[:1])
    with pytest.raises(ValueError, match="share"):
        dist.reduce_scatter_tensor(x, x)


def check_groups():
    options = torch_npu._C._distributed_c10d.ProcessGroupHCCL.Options()
    options.hccl_config = {"hccl_buffer_size": 200}
    pair = dist.new_group([0, 1], backend="hccl", pg_options=options)
    mixed, host = dist.new_group(backend="cpu:gloo,npu:hccl"), dist.new_group(backend="gloo")
    cases = [(mixed, "cpu", RANKS), (mixed, "npu", RANKS), (host, "cpu", RANKS)]
    for group, device, total in cases + [(pair, "npu", 2)] * (RANK < 2):
        x = torch.ones(1, device=device)
        dist.all_reduce(x, group=group)
        assert x.item() == total and group.name() != "undefined"


def train(model, batches):
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.01)
    for batch in batches:
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()
    return [p.full_tensor() if hasattr(p, "full_tensor") else p for p in model.parameters()]


def check_training():
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(5, 12), nn.SiLU(), nn.Linear(12, 7))
    batches = data(0, 3, RANKS, 4, 5)
    expected = train(copy.deepcopy(model), batches)
    mine, mesh = batches[:, RANK].npu(), dist.init_device_mesh("npu", (RANKS,))
    for hook in (None, default_hooks.allreduce_hook):
        ddp = nn.parallel.DistributedDataParallel(
            copy.deepcopy(model).npu(),
            [torch.npu.current_device()],
            gradient_as_bucket_view=bool(hook),
            find_unused_parameters=not hook,
        )
        if hook:
            ddp.register_comm_hook(None, hook)
        close(train(ddp, mine), expected)

    sharded = copy.deepcopy(model)
    for module in (sharded[0], sharded):
        fully_shard(module, mesh=mesh)
    close(train(sharded, mine), expected)
    checkpoint.save(sharded.state_dict(), checkpoint_id="checkpoint")

    plan = {"0": parallel.ColwiseParallel(), "2": parallel.RowwiseParallel()}
    split = parallel.parallelize_module(copy.deepcopy(model).npu(), mesh, plan)
    close(train(split, batches.npu()), expected)

    state = {name: torch.zeros_like(value) for name, value in split.state_dict().items()}
    checkpoint.load(state, checkpoint_id="checkpoint")
    close([value.full_tensor() for value in state.values()], expected)


def check_compiled_training():
    model, batches = nn.Linear(5, 3), data(0, 2, RANKS, 4, 5)
    for parameter in model.parameters():
        parameter.data = data(1, *parameter.shape)
    ddp = nn.parallel.DistributedDataParallel(copy.deepcopy(model).npu())
    compiled = torch.compile(ddp, backend="aot_eager" if RANKS == 2 else "inductor")
    close(train(compiled, batches[:, RANK].npu()), train(model, batches))
    summed = torch.compile(
        lambda x: functional.all_reduce(x * 2, "sum", dist.group.WORLD) + 1,
        backend="aot_eager" if RANKS == 2 else "inductor",
        fullgraph=True,
    )
    close(summed(torch.ones(2).npu()), torch.full((2,), 2.0 * RANKS + 1))


def check_random_dtensors():
    mesh = dist.init_device_mesh("npu", (RANKS,))
    for placement in (Shard(0), Replicate(), Shard(0), Replicate()):
        x = distribute_tensor(torch.zeros(2 * RANKS - 1, 20), mesh, [placement]).normal_()
        firsts = [None] * RANKS
        dist.all_gather_object(firsts, x.to_local()[0, 0].item())
        assert len(set(firsts)) == (1 if placement.is_replicate() else RANKS)


def check_batch_norm():
    x, layer = data(0, RANKS, 4, 3, 2).requires_grad_(), nn.BatchNorm1d(3)
    synced = nn.SyncBatchNorm.convert_sync_batchnorm(copy.deepcopy(layer)).npu()
    mine = x[RANK].detach().npu().requires_grad_()
    got, expected = synced(mine), layer(x.flatten(0, 1)).view_as(x)
    for y in (got, expected):
        y.sin().sum().backward()
    close([got, mine.grad, synced.running_var], [expected[RANK], x.grad[RANK], layer.running_var])


warnings.simplefilter("ignore", FutureWarning)  # New releases rename some collectives.
torch.npu.set_device(int(os.environ["LOCAL_RANK"]))
assert dist.is_hccl_available() and dist.Backend.default_device_backend_map["npu"] == "hccl"
dist.init_process_group("hccl" if RANKS == 2 else None)
for name, check in list(globals().items()):
    if name.startswith("check_"):
        check()
dist.destroy_process_group()
print("all checks passed")
