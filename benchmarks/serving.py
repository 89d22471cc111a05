"""Decoding, against torch on the CPU and against reading its bytes once."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from typing import Any

import torch

from benchmarks import _section
from benchmarks._figures import OURS, Row
from benchmarks._measure import THREADS, make_malloc_keep_memory, take_turns
from examples import serve
from tests.operators._folders import cases_of

_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_TOKENS = 32
_ATTENTION_SECONDS = 1.0
_GENERATION_TURNS = 3


def _reading(byte_count: int, times: int = 1) -> Callable[[], object]:
    numbers = torch.ones(byte_count // 4, device="npu")
    return lambda: [numbers.sum() for _ in range(times)]


def _row(label: str, turns: dict[str, list[float]]) -> Row:
    return {"table": "serving", "label": label, "read": min(turns.pop("read")), "turns": turns}


def _attention(sequences: int, seconds: float) -> Row:
    cases = cases_of("npu_fused_infer_attention_score")
    call = cases.decoding(sequences)
    on_device, compiled = call.npu(), torch.compile(cases.decoding_formula, dynamic=False)
    _, keys, values = call.args
    tokens = sum(call.kwargs["actual_seq_lengths_kv"])
    contenders = {
        OURS: lambda: on_device(torch.ops.npu.npu_fused_infer_attention_score),
        "eager": lambda: call(cases.decoding_formula),
        "compiled": lambda: call(compiled),
        "read": _reading(tokens * (keys[0, 0].nbytes + values[0, 0].nbytes)),
    }
    turns = take_turns(contenders, seconds, least_turns=6, rivals=("eager", "compiled"))
    return _row(f"Paged attention, {sequences} x 2048 tokens", turns)


def _generation(least_turns: int) -> Iterator[Row]:
    """Both contenders prefill too. The read is one pass through the weights for each token."""
    source, (prompt,), _ = serve.load(_MODEL, serve.PROMPTS[:1], torch.float16)
    server = serve.Server(serve.Model(source), 1, len(prompt) + _TOKENS)

    def ours() -> list[int]:
        request = serve.Request(list(prompt))
        sum(server.generate([request], _TOKENS, serve.greedy))
        return request.tokens

    def generating(model: Any) -> Callable[[], list[int]]:
        limits = {"max_new_tokens": _TOKENS, "min_new_tokens": _TOKENS, "do_sample": False}
        return lambda: model.generate(torch.tensor([prompt]), **limits)[0].tolist()

    peers = {"float16": generating(source), "float32": generating(copy.deepcopy(source).float())}
    if ours()[: len(prompt) + 4] != peers["float16"]()[: len(prompt) + 4]:
        raise SystemExit("the contenders do different work: their first tokens differ")
    read = _reading(sum(parameter.nbytes for parameter in source.parameters()), _TOKENS)
    turns = take_turns({OURS: ours, **peers, "read": read}, 0, least_turns)
    for peer in peers:
        label = f"`serve.py`, SmolLM2-135M, {_TOKENS} tokens, against {peer}"
        yield _row(label, {name: turns[name] for name in (OURS, peer, "read")})


def measure(options: _section.Options) -> Iterator[Row]:
    torch.set_num_threads(THREADS)
    torch.manual_seed(0)
    make_malloc_keep_memory()
    if options.wants("attention"):
        for sequences in 1, 16:
            yield _attention(sequences, _ATTENTION_SECONDS * options.patience)
    if options.wants("serve.py"):
        yield from _generation(max(1, round(_GENERATION_TURNS * options.patience)))


if __name__ == "__main__":
    _section.main(measure, __doc__)
