"""Every rank knows all the data, and so can work out its own share of each result."""

import itertools
import os

import pytest
import torch
import torch.distributed as dist
import torch_npu
from torch.distributed.tensor import Partial, Replicate, Shard, distribute_tensor

RANK, RANKS, EXPERTS = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]), 3


def small_integers(*shape):
    return torch.randint(-2, 3, shape).float()


def check_plain_products(name):
    xs, weights = small_integers(RANKS, 4, 256), small_integers(RANKS, 16, 256).mT
    stacked, summed = xs.flatten(0, 1), (xs @ weights).sum(0).chunk(RANKS)[RANK]
    x, weight = xs[RANK].half().npu(), weights[RANK].half().npu()
    product, gathered = torch_npu.npu_all_gather_base_mm(x, weight, name, RANKS)
    assert gathered.tolist() == stacked.tolist()
    assert product.tolist() == (stacked @ weights[RANK]).tolist()
    scatter = torch_npu.npu_mm_reduce_scatter_base
    for function in scatter, torch.compile(scatter, backend="aot_eager", fullgraph=True):
        assert function(x, weight, name, RANKS).tolist() == summed.tolist()

    rows, columns = 2.0 ** small_integers(RANKS, 4, 1), 2.0 ** small_integers(1, 16)
    scales = {"x1_scale": rows[RANK].npu(), "x2_scale": columns.npu(), "comm_mode": "aiv"}
    scales["output_dtype"] = torch.float16
    product, nothing = torch_npu.npu_all_gather_base_mm(
        x.char(), weight.char(), name, RANKS, gather_output=False, **scales
    )
    assert product.tolist() == ((xs * rows).flatten(0, 1) @ weights[RANK] * columns).tolist()
    assert nothing.numel() == 0
    wanted = ((xs * rows) @ weights * columns).sum(0).chunk(RANKS)[RANK]
    assert scatter(x.char(), weight.char(), name, RANKS, **scales).tolist() == wanted.tolist()

    for arguments, message in [
        ((x, weight, "other", RANKS), "must come from get_hccl_comm_name"),
        ((x, weight, name, 4), "the group has 2 ranks"),
        ((x[:, :64], weight[:64], name, RANKS), "K must be from 256"),
        ((x[:3], weight, name, RANKS), "3 rows"),
        ((x.float(), weight.float(), name, RANKS), "half type"),
        ((x.cpu(), weight.cpu(), name, RANKS), "self is on cpu"),
    ]:
        with pytest.raises(RuntimeError, match=f"npu_mm_reduce_scatter_base: .*{message}"):
            scatter(*arguments)


def check_experts(name):
    counts = torch.randint(0, 4, (RANKS, RANKS, EXPERTS))  # From, to, expert.
    rows = {
        at: small_integers(int(counts[at]), 16)
        for at in itertools.product(*map(range, counts.shape))
    }
    weights, shared = small_integers(RANKS, EXPERTS, 16, 32), small_integers(5, 16)
    sent, received = counts[RANK].flatten().tolist(), counts[:, RANK].flatten().tolist()
    own = [(RANK, to, expert) for to in range(RANKS) for expert in range(EXPERTS)]
    arrived = [(source, RANK, expert) for expert in range(EXPERTS) for source in range(RANKS)]

    def joined(places, change=lambda at, part: part):
        return torch.cat([change(at, rows[at]) for at in places])

    def multiplied(at, part):
        return part @ weights[at[1:]]

    weight = weights[RANK].half().npu()
    product, side, permuted = torch_npu.npu_alltoallv_gmm(
        joined(own).half().npu(), weight, name, RANKS, sent, received,
        mm_x=shared.half().npu(), mm_weight=weight[0], permute_out_flag=True,
    )  # fmt: skip
    assert permuted.tolist() == joined(arrived).tolist()
    assert product.tolist() == joined(arrived, multiplied).tolist()
    assert side.tolist() == (shared @ weights[RANK, 0]).tolist()
    back, nothing = torch_npu.npu_gmm_alltoallv(
        permuted, weight.mT.contiguous(), name, RANKS, received, sent, trans_gmm_weight=True
    )
    assert back.tolist() == joined(own, multiplied).tolist() and nothing is None


@torch.inference_mode()  # Only here does DTensor see a whole matmul.
def check_matmul_rules(mesh):
    def forms(tensor):
        placements = (Replicate(), *map(Shard, range(tensor.dim())))
        return [distribute_tensor(tensor.npu(), mesh, [each]) for each in placements]

    for shapes in ((2, 4, 6), (6, 2)), ((4,), (2, 4, 6)), ((2, 1, 2, 4), (2, 4, 2)), ((2, 4), (4,)):
        left, right = (small_integers(*shape) for shape in shapes)
        wanted = left @ right
        grad = small_integers(*wanted.shape)
        for a, b in itertools.product(forms(left), forms(right)):
            assert torch.matmul(a, b).full_tensor().tolist() == wanted.tolist()
            found = torch.ops.aten.matmul_backward(forms(grad)[-1], a, b, [True, True])
            # The product is linear in each operand, which pins down both gradients' sums.
            for operand, operand_grad in zip((left, right), found):
                total = (operand_grad.full_tensor().cpu() * operand).sum()
                assert total == (grad * wanted).sum()
    a, b = forms(small_integers(4, 6))[2], forms(small_integers(6, 2))[1]
    assert torch.matmul(a, b).placements == (Partial(),)


torch.npu.set_device(RANK)
dist.init_process_group("hccl")
torch.manual_seed(0)
groups = dist.group.WORLD, dist.new_group()
names = [group._get_backend(torch.device("npu")).get_hccl_comm_name(RANK) for group in groups]
assert names[0] != names[1]
check_plain_products(names[0])
check_experts(names[1])
check_matmul_rules(dist.init_device_mesh("npu", (RANKS,)))
dist.destroy_process_group()
print("all checks passed")
