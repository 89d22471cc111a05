"""Trains a small mixture of experts on the NPU, with each rank holding some of the experts.

    torchrun --nproc-per-node=2 examples/train_moe.py --checkpoint /tmp/moe

It also runs as one process, with the same losses. Run it again with more --steps to resume, on any
number of ranks. The model predicts the next byte of Python's language reference from the last few.
"""

# torch_npu and torch.npu get their names at run time.
# mypy: disable-error-code="attr-defined"
from __future__ import annotations

import argparse
import os
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any

import torch
import torch.distributed as dist
import torch.nn.functional as F
import torch_npu
from torch import Tensor, nn

import cann_ops_nn

CONTEXT, WIDTH, EXPERT_WIDTH, TOP_K, LAYERS = 8, 128, 128, 2, 2


def grouped(left: Tensor, right: Tensor, counts: Tensor, split_depth: bool = False) -> Tensor:
    options = {"group_list_type": 1, "split_item": 2, "group_type": 2 if split_depth else 0}
    return torch_npu.npu_grouped_matmul([left], [right], group_list=counts, **options)[0]


class GroupedMatmul(torch.autograd.Function):
    """counts[e] rows of x times weight[e], for each e. The operator has no gradient of its own."""

    @staticmethod
    def forward(ctx: Any, *inputs: Tensor) -> Tensor:
        ctx.save_for_backward(*inputs)
        x, weight, counts = inputs
        return grouped(x, weight, counts)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None]:
        x, weight, counts = ctx.saved_tensors
        return grouped(grad, weight.mT, counts), grouped(x.T, grad, counts, split_depth=True), None


class AllToAll(torch.autograd.Function):
    """Sends sent[r] rows to each rank r, and receives received[r] from it."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, sent: list[int], received: list[int]) -> Tensor:
        ctx.way_back = received, sent
        result = rows.new_empty(sum(received), *rows.shape[1:])
        dist.all_to_all_single(result, rows.contiguous(), received, sent)
        return result

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        return AllToAll.apply(grad, *ctx.way_back), None, None


def my_share(whole: Tensor) -> Tensor:
    return whole.chunk(dist.get_world_size())[dist.get_rank()].clone()


def all_shares(share: Tensor) -> Tensor:
    shares = [torch.empty_like(share) for _ in range(dist.get_world_size())]
    dist.all_gather(shares, share.detach())
    return torch.cat(shares)


class Layer(nn.Module):
    def __init__(self, experts: int, idle_experts: int) -> None:
        super().__init__()
        self.gamma = nn.Parameter(torch.ones(WIDTH))
        self.experts = experts
        self.router = nn.Linear(WIDTH, experts - idle_experts, bias=False)
        # Every rank draws all the experts, so that the model does not depend on how many there are.
        self.expert_up = nn.Parameter(
            my_share(torch.randn(experts, WIDTH, 2 * EXPERT_WIDTH) * WIDTH**-0.5)
        )
        self.expert_down = nn.Parameter(
            my_share(torch.randn(experts, EXPERT_WIDTH, WIDTH) * EXPERT_WIDTH**-0.5)
        )

    def forward(self, residual: Tensor) -> Tensor:
        x = torch_npu.npu_rms_norm(residual, self.gamma)[0]
        probs, chosen = self.router(x).softmax(-1).topk(TOP_K)

        # Grouping by expert also groups by rank. Each copy of a token takes its weight along.
        rows, slots = torch_npu.npu_moe_token_permute(x, chosen)
        weights = torch_npu.npu_moe_token_permute(probs.reshape(-1, 1), chosen.flatten())[0]
        outgoing = chosen.flatten().bincount(minlength=self.experts).view(dist.get_world_size(), -1)
        incoming = torch.empty_like(outgoing)  # [rank that sends, expert of this rank]
        dist.all_to_all_single(incoming, outgoing)
        sent, received = outgoing.sum(1).tolist(), incoming.sum(1).tolist()
        rows, weights = (AllToAll.apply(part, sent, received) for part in (rows, weights))

        rows = AllToAll.apply(self.run_experts(rows, weights, incoming), received, sent)
        return residual + torch_npu.npu_moe_token_unpermute(rows, slots, torch.ones_like(probs))

    def run_experts(self, rows: Tensor, weights: Tensor, incoming: Tensor) -> Tensor:
        """The rows arrive rank by rank, but the products need them expert by expert."""
        experts = torch.arange(incoming.shape[1], device=rows.device).repeat(len(incoming))
        expert_of_row, counts = experts.repeat_interleave(incoming.flatten()), incoming.sum(0)
        rows, slots = torch_npu.npu_moe_token_permute(rows, expert_of_row)
        weights = torch_npu.npu_moe_token_permute(weights, expert_of_row)[0]
        hidden = cann_ops_nn.swiglu_group(
            GroupedMatmul.apply(rows, self.expert_up, counts), weights, counts
        )
        return torch_npu.npu_moe_token_unpermute(
            GroupedMatmul.apply(hidden, self.expert_down, counts), slots
        )


def is_shared_out(name: str) -> bool:
    return ".expert_" in name


def save(path: Path, step: int, model: nn.Module, optimizer: torch.optim.Optimizer) -> None:
    """One file with all the experts, so that any number of ranks can resume from it."""
    state = {}
    for name, parameter in model.named_parameters():
        tensors = {"value": parameter.detach(), **optimizer.state[parameter]}
        state[name] = {
            key: (all_shares(tensor) if is_shared_out(name) and tensor.dim() else tensor).cpu()
            for key, tensor in tensors.items()
        }
    if dist.get_rank() == 0:
        path.parent.mkdir(parents=True, exist_ok=True)
        torch.save({"step": step, "state": state}, path.with_suffix(".partial"))
        path.with_suffix(".partial").replace(path)  # A killed run leaves the last whole checkpoint.


def resume(path: Path, model: nn.Module, optimizer: torch.optim.Optimizer) -> int:
    saved, moments = torch.load(path), {}
    for index, (name, parameter) in enumerate(model.named_parameters()):
        moments[index] = {
            key: my_share(tensor) if is_shared_out(name) and tensor.dim() else tensor
            for key, tensor in saved["state"][name].items()
        }
        value = moments[index].pop("value")
        if value.shape != parameter.shape:
            raise SystemExit(f"{path} has another shape of {name}: use the same numbers of experts")
        parameter.detach().copy_(value)
    optimizer.load_state_dict({**optimizer.state_dict(), "state": moments})
    return saved["step"]


def train(options: argparse.Namespace) -> None:
    torch.manual_seed(0)
    model = nn.Sequential(
        nn.Embedding(256, WIDTH // CONTEXT),
        nn.Flatten(),
        *(Layer(options.experts, options.idle_experts) for _ in range(LAYERS)),
        nn.Linear(WIDTH, 256),
    ).to("npu")
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)
    path = options.checkpoint / "checkpoint.pt" if options.checkpoint else None
    done = resume(path, model, optimizer) if path and path.exists() else 0
    windows = torch.tensor(list("\n".join(topics.values()).encode())).unfold(0, CONTEXT + 1, 1)

    for step in range(done + 1, options.steps + 1):
        # The batch depends on the step alone, so a checkpoint needs no random state.
        starts = torch.randint(
            len(windows), (options.batch,), generator=torch.Generator().manual_seed(step)
        )
        batch = windows[my_share(starts)].to("npu")
        loss = F.cross_entropy(model(batch[:, :-1]), batch[:, -1], reduction="sum") / options.batch
        loss.backward()
        # An expert has seen the tokens of all ranks already; the other weights have not.
        for name, parameter in model.named_parameters():
            if not is_shared_out(name):
                dist.all_reduce(parameter.grad)
        optimizer.step()
        optimizer.zero_grad()

        dist.all_reduce(total := loss.detach())
        if dist.get_rank() == 0:
            print(f"step {step} loss {total.item():.6f}", flush=True)
        if path and (step % options.save_every == 0 or step == options.steps):
            save(path, step, model, optimizer)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--steps", type=int, default=100, help="the step to stop at (default: 100)")
    parser.add_argument("--batch", type=int, default=512, help="tokens, over all ranks")
    parser.add_argument("--experts", type=int, default=8, help="in a layer, over all ranks")
    parser.add_argument("--idle-experts", type=int, default=0, help="how many get no tokens")
    parser.add_argument("--checkpoint", type=Path, help="a folder to save in and resume from")
    parser.add_argument("--save-every", type=int, default=50, help="steps between checkpoints")
    options = parser.parse_args()
    ranks = int(os.environ.get("WORLD_SIZE", "1"))
    if any(count < 1 or count % ranks for count in (options.batch, options.experts)):
        parser.error(f"--batch and --experts must be positive multiples of the {ranks} ranks")
    if not 0 <= options.idle_experts <= options.experts - TOP_K or options.save_every < 1:
        parser.error(f"--idle-experts must leave {TOP_K} at work, and --save-every be positive")

    torch.use_deterministic_algorithms(True)
    torch.npu.set_device(int(os.environ.get("LOCAL_RANK", "0")))
    if "RANK" in os.environ:
        dist.init_process_group("hccl")
    else:
        dist.init_process_group("hccl", store=dist.HashStore(), rank=0, world_size=1)
    try:
        train(options)
    finally:
        dist.destroy_process_group()


if __name__ == "__main__":
    main()
