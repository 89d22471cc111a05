"""A float32 AdamW step of a language model: on the CPU, and on the NPU with and without patching.

python -m benchmarks.training [--model NAME]
"""

from __future__ import annotations

import argparse
import copy
from collections.abc import Callable
from typing import Any

import torch
import transformers

import cann_ops_nn
from benchmarks import _measure


def _stepper(model: Any, ids: torch.Tensor, fused: bool) -> Callable[[], float]:
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=fused or None)
    ids = ids.to(model.device)

    def step() -> float:
        loss = model(input_ids=ids, labels=ids, use_cache=False).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return loss.item()

    return step


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--tokens", type=int, default=128)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--turns", type=int, default=8, help="steps of each contender")
    parser.add_argument("--fused-optimizer", action="store_true", help="AdamW(fused=True) for all")
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    torch.manual_seed(0)

    model = transformers.AutoModelForCausalLM.from_pretrained(options.model).float().train()
    ids = torch.randint(model.config.vocab_size, (1, options.tokens))
    models = {
        "cpu": model,
        "npu, unpatched": copy.deepcopy(model).to("npu"),
        "npu, patched": cann_ops_nn.patch_model(copy.deepcopy(model).to("npu")),
    }
    steps = {name: _stepper(each, ids, options.fused_optimizer) for name, each in models.items()}
    losses = {name: step() for name, step in steps.items()}
    if max(losses.values()) - min(losses.values()) > 1e-3:
        raise SystemExit(f"the contenders do different work: their first losses are {losses}")

    seconds = _measure.least_seconds(steps, 0, options.turns)
    # This cannot be undone, so it comes last.
    _measure.make_malloc_keep_memory()
    seconds |= _measure.least_seconds(
        {"cpu, malloc keeps its memory": steps["cpu"]}, 0, options.turns
    )

    print(f"{_measure.cpu_name()}, {options.threads} threads, torch {torch.__version__}")
    print(f"{options.model}, {options.tokens} tokens\n")
    rows = [
        [
            name,
            _measure.format_seconds(time),
            f"{options.tokens / time:.0f}",
            f"{seconds['cpu'] / time:.2f}x",
        ]
        for name, time in sorted(seconds.items())
    ]
    print(_measure.markdown_table(["Device", "Step", "Tokens a second", "Speed-up"], rows))


if __name__ == "__main__":
    main()
