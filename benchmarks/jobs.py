"""Whole jobs on the npu device, against the same script on the CPU."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

import torch
import transformers
from torch_npu import npu  # type: ignore[attr-defined]

import cann_ops_nn
from benchmarks import _section
from benchmarks._figures import OURS, Row
from benchmarks._measure import THREADS, has_native_bfloat16, make_malloc_keep_memory, take_turns

_SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_TURNS = 3
_PROMPT, _NEW_TOKENS = 16, 16
Batch = dict[str, torch.Tensor]


def _smol() -> Any:
    return transformers.AutoModelForCausalLM.from_pretrained(_SMOL).float()


def _bert() -> Any:
    return transformers.BertForSequenceClassification(transformers.BertConfig(num_hidden_layers=4))


def _resnet18() -> Any:
    config = transformers.ResNetConfig(
        layer_type="basic", depths=[2, 2, 2, 2], hidden_sizes=[64, 128, 256, 512]
    )
    config.num_labels = 1000
    return transformers.ResNetForImageClassification(config)


def _text(*shape: int) -> Batch:
    ids = torch.randint(30000, shape)
    return {"input_ids": ids, "labels": ids}


def _sentences() -> Batch:
    return {**_text(8, 128), "labels": torch.randint(2, (8,))}


def _images() -> Batch:
    return {"pixel_values": torch.randn(8, 3, 224, 224), "labels": torch.randint(1000, (8,))}


def _adamw_step(model: Any, batch: Batch, dtype: torch.dtype) -> Callable[[], object]:
    optimizer = torch.optim.AdamW(model.train().parameters(), lr=1e-5)

    def step() -> float:
        with torch.autocast(model.device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
            loss = model(**batch).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return loss.item()

    return step


def _generation(model: Any, batch: Batch, dtype: torch.dtype) -> Callable[[], object]:
    model.eval().to(dtype)
    ids = batch["input_ids"]
    options = {"min_new_tokens": _NEW_TOKENS, "max_new_tokens": _NEW_TOKENS, "do_sample": False}
    return lambda: model.generate(ids, attention_mask=torch.ones_like(ids), **options).tolist()


@dataclasses.dataclass(frozen=True)
class Job:
    name: str
    model: Callable[[], Any]
    batch: Callable[[], Batch]
    work: Callable[[Any, Batch, torch.dtype], Callable[[], object]] = _adamw_step
    is_patched: bool = False
    wants_bfloat16: bool = False

    @property
    def dtype(self) -> torch.dtype:
        # Without the instructions, torch's bfloat16 product is so slow that a win means nothing.
        return torch.bfloat16 if self.wants_bfloat16 and has_native_bfloat16() else torch.float32

    @property
    def label(self) -> str:
        patched = ", with `patch_model`" * self.is_patched
        return f"{self.name}, {str(self.dtype).removeprefix('torch.')}{patched}"

    def contenders(self) -> dict[str, Callable[[], object]]:
        torch.manual_seed(0)
        batch, on_cpu = self.batch(), self.model()
        on_npu = copy.deepcopy(on_cpu).to("npu")
        if self.is_patched:
            cann_ops_nn.patch_model(on_npu)
        moved = {name: tensor.to("npu") for name, tensor in batch.items()}
        with torch.no_grad():
            losses = on_cpu.eval()(**batch).loss.item(), on_npu.eval()(**moved).loss.item()
        if max(losses) - min(losses) > 1e-3:
            raise SystemExit(f"{self.label}: the contenders' losses differ, and are {losses}")
        return {
            OURS: self.work(on_npu, moved, self.dtype),
            "cpu": self.work(on_cpu, batch, self.dtype),
        }


_LONG_STEP = Job("SmolLM2-135M, 2x256 tokens", _smol, lambda: _text(2, 256), wants_bfloat16=True)
JOBS = (
    dataclasses.replace(_LONG_STEP, is_patched=True),
    _LONG_STEP,
    Job("SmolLM2-135M, 128 tokens", _smol, lambda: _text(1, 128), is_patched=True),
    Job("BERT of 4 layers, 8x128 tokens", _bert, _sentences, wants_bfloat16=True),
    Job("ResNet-18, 8 images", _resnet18, _images),
    Job(
        f"SmolLM2-135M, `generate` of {_NEW_TOKENS} tokens",
        _smol,
        lambda: _text(1, _PROMPT),
        _generation,
        is_patched=True,
        wants_bfloat16=True,
    ),
)


def measure(options: _section.Options) -> Iterator[Row]:
    torch.set_num_threads(THREADS)
    make_malloc_keep_memory()
    for job in JOBS:
        if options.wants(job.label):
            turns = take_turns(job.contenders(), 0, max(1, round(_TURNS * options.patience)))
            yield {"table": "jobs", "label": job.label, "turns": turns}
            npu.empty_cache()


if __name__ == "__main__":
    _section.main(measure, __doc__)
