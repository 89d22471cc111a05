"""Trains a language model on the NPU, with the fused operators.

By default it is a small Llama, and the text is Python's own language reference, read as bytes, so
nothing is downloaded. Try --model HuggingFaceTB/SmolLM2-135M-Instruct as well.
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any

import torch
import torch_npu  # noqa: F401
import transformers
from tqdm import tqdm

import cann_ops_nn


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not positive")
    return int(text)


def command_line() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="a Hugging Face name or a folder (default: a small Llama)")
    parser.add_argument("--text", type=Path, help="a UTF-8 file to train on")
    parser.add_argument("--device", default="npu", help="default: npu")
    parser.add_argument("--no-patch", action="store_true", help="do not use the fused operators")
    parser.add_argument("--steps", type=positive, help="default: 150, or 10 with --model")
    parser.add_argument("--batch", type=positive, help="default: 8, or 1 with --model")
    parser.add_argument("--length", type=positive, default=128, help="of a sequence (default: 128)")
    parser.add_argument("--lr", type=float, help="default: 3e-3, or 2e-5 with --model")
    parser.add_argument("--seed", type=int, default=0)
    return parser


def load(name: str | None, text: str) -> tuple[Any, list[int], Callable[[list[int]], Any]]:
    """The model, the text as its tokens, and the way back from tokens to text."""
    if name:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        model = transformers.AutoModelForCausalLM.from_pretrained(name).float()
        return model, tokenizer.encode(text, verbose=False), tokenizer.decode
    sizes: dict[str, Any] = {"hidden_size": 128, "intermediate_size": 384, "num_attention_heads": 2}
    config = transformers.LlamaConfig(vocab_size=256, num_hidden_layers=2, **sizes)
    small = transformers.LlamaForCausalLM(config)
    return small, list(text.encode()), lambda ids: bytes(ids).decode(errors="replace")


def train(model: Any, tokens: torch.Tensor, steps: int, batch: int, length: int, lr: float) -> None:
    optimizer = torch.optim.AdamW(model.parameters(), lr=lr, fused=True)
    windows = tokens.unfold(0, length + 1, 1)
    losses, seconds, speed = [], [], 0.0
    model.train()
    for _ in (bar := tqdm(range(steps), unit="step")):
        start = time.perf_counter()
        ids = windows[torch.randint(len(windows), (batch,))].to(model.device)
        logits = model(ids[:, :-1], use_cache=False).logits
        loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), ids[:, 1:].flatten())
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
        seconds.append(time.perf_counter() - start)
        timed = seconds[1:] or seconds  # The first step may compile the operators' wrappers.
        speed = batch * length * len(timed) / sum(timed)
        bar.set_postfix_str(f"loss {losses[-1]:.3f}, {speed:,.0f} tokens/s", refresh=False)
    print(f"loss {losses[0]:.4f} -> {losses[-1]:.4f}, {speed:,.0f} tokens/s on {model.device}")


def main() -> None:
    parser = command_line()
    options = parser.parse_args()
    steps, batch, lr = (10, 1, 2e-5) if options.model else (150, 8, 3e-3)
    torch.manual_seed(options.seed)
    try:
        text = options.text.read_text("utf-8") if options.text else "\n".join(topics.values())
        model, tokens, decode = load(options.model, text)
        if len(tokens) <= options.length:
            parser.error(f"the text has {len(tokens)} tokens, but needs more than --length")
        if not options.no_patch:
            cann_ops_nn.patch_model(model)
        model.to(options.device)
    except (OSError, ValueError, RuntimeError) as error:
        parser.error(str(error))

    lr = lr if options.lr is None else options.lr
    train(
        model,
        torch.tensor(tokens),
        options.steps or steps,
        options.batch or batch,
        options.length,
        lr,
    )
    prompt = torch.tensor([tokens[:12]], device=model.device)
    count = 20 if options.model else 80
    sample = model.eval().generate(
        prompt,
        attention_mask=torch.ones_like(prompt),
        max_new_tokens=count,
        do_sample=True,
        temperature=0.5,
        pad_token_id=0,
    )
    print(f"sample: {decode(sample[0].tolist())!r}")


if __name__ == "__main__":
    main()
