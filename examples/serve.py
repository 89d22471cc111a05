"""Generates text on the NPU as a server does: with a paged cache, a batch of prompts, and one
replay of a graph for each decoding step.

By default the model is a small Llama with random weights, so nothing is downloaded and the text is
noise. Try --model HuggingFaceTB/SmolLM2-135M-Instruct.
"""

# torch_npu adds its names at run time.
# mypy: disable-error-code="attr-defined"
from __future__ import annotations

import argparse
import itertools
import string
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
import torch_npu
import transformers
from torch import Tensor
from torch.nn.functional import embedding, linear

PAGE = 128  # The tokens in a block of the cache.
MODEL_TYPES = ("llama", "qwen2", "qwen3")
PROMPTS = ("What is a paged KV cache?", "Name three rivers of Europe, and say where each one ends.")


@dataclass
class Request:
    """A sequence, and the blocks of the cache that hold it."""

    tokens: list[int]
    blocks: list[int] = field(default_factory=list)
    is_finished: bool = False

    def slot(self, position: int) -> int:
        return self.blocks[position // PAGE] * PAGE + position % PAGE


@dataclass
class Step:
    """The inputs of one pass through the model. Its sequences' new tokens lie end to end."""

    tokens: Tensor
    positions: Tensor
    slots: Tensor
    table: Tensor
    query_ends: list[int]
    key_lengths: list[int]


class Projection:
    """Linear layers that read one input, as one product."""

    def __init__(self, *layers: Any) -> None:
        self.weight = torch.cat([layer.weight for layer in layers]).npu()
        has_bias = layers[0].bias is not None
        self.bias = torch.cat([layer.bias for layer in layers]).npu() if has_bias else None

    def __call__(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)


class Layer:
    def __init__(self, layer: Any) -> None:
        attention, mlp = layer.self_attn, layer.mlp
        self.first_norm = layer.input_layernorm.weight.npu()
        self.second_norm = layer.post_attention_layernorm.weight.npu()
        names = [name for name in ("q_norm", "k_norm") if hasattr(attention, name)]
        self.head_norms = [getattr(attention, name).weight.npu() for name in names]
        self.qkv = Projection(attention.q_proj, attention.k_proj, attention.v_proj)
        self.out = Projection(attention.o_proj)
        self.gate_up = Projection(mlp.gate_proj, mlp.up_proj)
        self.down = Projection(mlp.down_proj)


class Model:
    """The weights of a transformers model, with a forward pass made of torch_npu's operators."""

    @torch.no_grad()
    def __init__(self, source: Any) -> None:
        config, body = source.config, source.model
        if config.model_type not in MODEL_TYPES:
            raise ValueError(f"the model is a {config.model_type}, not one of {MODEL_TYPES}")
        if config.hidden_act != "silu" or getattr(config, "sliding_window", None):
            raise ValueError("the model must use silu, and have no sliding window")
        if body.rotary_emb.rope_type == "longrope":
            raise ValueError("the model uses longrope, whose angles change as a sequence grows")
        self.heads, self.key_heads = config.num_attention_heads, config.num_key_value_heads
        self.head_size, self.epsilon = body.layers[0].self_attn.head_dim, config.rms_norm_eps
        self.longest = config.max_position_embeddings
        self.embedding, self.norm = body.embed_tokens.weight.npu(), body.norm.weight.npu()
        self.layers = [Layer(layer) for layer in body.layers]
        self.head = Projection(source.lm_head)
        cos, sin = body.rotary_emb(body.norm.weight, torch.arange(self.longest)[None])
        half = self.head_size // 2
        self.angles = torch.cat([cos[0, :, :half], sin[0, :, :half]], -1).npu()
        self.triangle = torch.ones(2048, 2048, dtype=torch.int8).triu(1).npu()

    def new_cache(self, blocks: int) -> Tensor:
        shape = len(self.layers), 2, blocks, PAGE, self.key_heads, self.head_size
        return self.embedding.new_empty(shape)

    def __call__(self, step: Step, cache: Tensor, last_tokens: Tensor | None = None) -> Tensor:
        """The logits after the tokens that `last_tokens` names, or else after each."""
        residual = embedding(step.tokens, self.embedding)
        x, _ = torch_npu.npu_rms_norm(residual, self.layers[0].first_norm, self.epsilon)
        next_norms = [*(layer.first_norm for layer in self.layers[1:]), self.norm]
        for layer, next_norm, (keys, values) in zip(self.layers, next_norms, cache):
            x = layer.out(self.attend(layer, x, step, keys, values))
            x, _, residual = torch_npu.npu_add_rms_norm(
                x, residual, layer.second_norm, self.epsilon
            )
            x = layer.down(torch_npu.npu_swiglu(layer.gate_up(x)))
            x, _, residual = torch_npu.npu_add_rms_norm(x, residual, next_norm, self.epsilon)
        return self.head(x if last_tokens is None else x[last_tokens])

    def attend(self, layer: Layer, x: Tensor, step: Step, keys: Tensor, values: Tensor) -> Tensor:
        counts = [self.heads, self.key_heads, self.key_heads]
        query, key, value = layer.qkv(x).unflatten(1, (-1, self.head_size)).split(counts, 1)
        if layer.head_norms:
            query, _ = torch_npu.npu_rms_norm(query, layer.head_norms[0], self.epsilon)
            key, _ = torch_npu.npu_rms_norm(key, layer.head_norms[1], self.epsilon)
        turned_query, turned_key = torch_npu.npu_mrope(
            step.positions, query.flatten(1), key.flatten(1), self.angles, self.head_size
        )
        torch_npu._npu_reshape_and_cache(turned_key.view_as(key), value, keys, values, step.slots)
        out, _ = torch_npu.npu_fused_infer_attention_score.out(
            turned_query.view_as(query),
            keys.flatten(2),
            values.flatten(2),
            input_layout="TND",
            num_heads=self.heads,
            num_key_value_heads=self.key_heads,
            scale=self.head_size**-0.5,
            sparse_mode=3,
            atten_mask=self.triangle,
            block_table=step.table,
            block_size=PAGE,
            actual_seq_lengths=step.query_ends,
            actual_seq_lengths_kv=step.key_lengths,
            out=[query.new_empty(query.shape), query.new_empty(0)],
        )
        return out.flatten(1)


class Server:
    """Has a cache and a captured decoding step for a batch of a fixed size."""

    @torch.no_grad()
    def __init__(self, model: Model, batch: int, longest: int) -> None:
        if longest > model.longest:
            raise ValueError(
                f"a sequence may reach {longest} tokens, but the model has {model.longest}"
            )
        self.model, self.width = model, -(-longest // PAGE)
        self.cache = model.new_cache(batch * self.width)
        self.free_blocks: list[int] = []
        # A replay reads these addresses, so each step copies its numbers here.
        self.inputs = torch.zeros(3, batch, dtype=torch.int64, device="npu")
        self.table = torch.zeros(batch, self.width, dtype=torch.int32, device="npu")
        tokens, positions, slots = self.inputs
        step = Step(tokens, positions, slots, self.table, list(range(1, batch + 1)), [1] * batch)
        self.graph = torch.npu.NPUGraph()
        with torch.npu.graph(self.graph, auto_dispatch_capture=True):
            self.logits = model(step, self.cache)

    def reserve_blocks(self, requests: Sequence[Request]) -> None:
        for row, request in enumerate(requests):
            while not request.is_finished and len(request.blocks) * PAGE < len(request.tokens):
                request.blocks.append(self.free_blocks.pop())
                self.table[row, len(request.blocks) - 1] = request.blocks[-1]

    def prefill(self, requests: Sequence[Request]) -> Tensor:
        self.reserve_blocks(requests)
        lengths = [len(request.tokens) for request in requests]
        ends = list(itertools.accumulate(lengths))
        rows = [
            (token, i, each.slot(i)) for each in requests for i, token in enumerate(each.tokens)
        ]
        tokens, positions, slots = torch.tensor(rows).npu().T
        step = Step(tokens, positions, slots, self.table, ends, lengths)
        return self.model(step, self.cache, torch.tensor(ends).npu() - 1)

    def decode(self, requests: Sequence[Request]) -> Tensor:
        """A finished request keeps its row, but with no keys and a slot that is skipped."""
        self.reserve_blocks(requests)
        lengths = [0 if each.is_finished else len(each.tokens) for each in requests]
        rows = [
            (each.tokens[-1], length - 1, each.slot(length - 1)) if length else (0, 0, -1)
            for each, length in zip(requests, lengths)
        ]
        self.inputs.copy_(torch.tensor(rows).T)
        # On a card, starting the replay first hides the update behind it. Here they share the
        # CPU, and the update is quicker in one piece.
        self.graph.update([{"actual_seq_lengths_kv": lengths}])
        self.graph.replay()
        return self.logits

    @torch.no_grad()
    def generate(
        self,
        requests: Sequence[Request],
        steps: int,
        choose: Callable[[Tensor], Tensor],
        stop_tokens: Sequence[int] = (),
    ) -> Iterator[int]:
        """Adds a token to each unfinished request at each step, and yields how many those are."""
        self.free_blocks = list(range(self.cache.shape[2]))
        for step in range(steps):
            logits = self.decode(requests) if step else self.prefill(requests)
            chosen = zip(requests, choose(logits).tolist())
            added = [(request, token) for request, token in chosen if not request.is_finished]
            for request, token in added:
                request.tokens.append(token)
                request.is_finished = token in stop_tokens or step == steps - 1
            yield len(added)
            if all(request.is_finished for request in requests):
                return


def greedy(logits: Tensor) -> Tensor:
    return logits.float().max(-1).indices  # Several times quicker than argmax in 16 bits.


def sampler(temperature: float, top_p: float) -> Callable[[Tensor], Tensor]:
    def choose(logits: Tensor) -> Tensor:
        p = torch.full((len(logits),), top_p, device="npu")
        kept = torch_npu.npu_top_k_top_p(logits.float() / temperature, p)
        return torch.multinomial(kept.softmax(-1), 1)[:, 0]

    return choose if temperature else greedy


class Printer:
    """Streams one answer at a time. The others catch up when their turn comes."""

    def __init__(
        self,
        prompts: Sequence[str],
        requests: Sequence[Request],
        decode: Callable[[list[int]], Any],
    ) -> None:
        self.waiting = [(text, each, len(each.tokens)) for text, each in zip(prompts, requests)]
        self.decode, self.printed = decode, 0

    def catch_up(self) -> None:
        while self.waiting:
            prompt, request, start = self.waiting[0]
            text = f"> {prompt}\n{self.decode(request.tokens[start:])}"
            # A character may need the bytes of the next token.
            text = f"{text}\n\n" if request.is_finished else text.rstrip("\ufffd")
            print(text[self.printed :], end="", flush=True)
            self.printed = 0 if request.is_finished else len(text)
            if not request.is_finished:
                return
            del self.waiting[0]


def load(
    name: str | None, prompts: Sequence[str], dtype: torch.dtype
) -> tuple[Any, list[list[int]], Callable[[list[int]], Any]]:
    """The model, the prompts as its tokens, and the way back from tokens to text."""
    if not name:
        letters = string.ascii_lowercase + " "
        sizes: dict[str, Any] = {"hidden_size": 256, "intermediate_size": 512}
        sizes.update(num_hidden_layers=2, num_attention_heads=4, num_key_value_heads=2)
        config = transformers.LlamaConfig(
            vocab_size=256, eos_token_id=None, initializer_range=0.1, **sizes
        )
        small: Any = transformers.LlamaForCausalLM(config)
        tokens = [list(prompt.encode()) for prompt in prompts]
        return small.to(dtype), tokens, lambda ids: "".join(letters[i % len(letters)] for i in ids)
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=dtype)

    def encode(prompt: str) -> list[int]:
        if not tokenizer.chat_template:
            return tokenizer.encode(prompt)
        chat = [{"role": "user", "content": prompt}]
        text = tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
        return tokenizer.encode(text, add_special_tokens=False)

    return (
        model,
        [*map(encode, prompts)],
        lambda ids: tokenizer.decode(ids, skip_special_tokens=True),
    )


def command_line() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompts", nargs="*", default=PROMPTS, help="default: two questions")
    parser.add_argument("--model", help="a Hugging Face name or a folder (default: a small Llama)")
    parser.add_argument("--tokens", type=int, default=64, help="the longest answer (default: 64)")
    parser.add_argument("--dtype", choices=["float16", "bfloat16"], default="float16")
    parser.add_argument("--temperature", type=float, default=0, help="default: 0, which is greedy")
    parser.add_argument("--top-p", type=float, default=1, help="with --temperature (default: 1)")
    parser.add_argument("--seed", type=int, default=0)
    return parser


def main() -> None:
    parser = command_line()
    options = parser.parse_args()
    if not (options.tokens > 0 and options.temperature >= 0 and 0 < options.top_p <= 1):
        parser.error("--tokens must be positive, --temperature at least 0, and --top-p in (0, 1]")
    if not all(options.prompts):
        parser.error("a prompt is empty")
    torch.manual_seed(options.seed)
    try:
        source, prompts, decode = load(
            options.model, options.prompts, getattr(torch, options.dtype)
        )
        server = Server(Model(source), len(prompts), max(map(len, prompts)) + options.tokens)
    except (OSError, ValueError, RuntimeError) as error:
        parser.error(str(error))

    requests = [Request(list(tokens)) for tokens in prompts]
    printer = Printer(options.prompts, requests, decode)
    choose = sampler(options.temperature, options.top_p)
    stop = source.generation_config.eos_token_id
    times, counts = [time.perf_counter()], []
    for count in server.generate(
        requests, options.tokens, choose, stop if isinstance(stop, list) else [stop]
    ):
        printer.catch_up()
        times.append(time.perf_counter())
        counts.append(count)
    print(f"prefill: {sum(map(len, prompts))} tokens in {times[1] - times[0]:.2f} s")
    if decoded := sum(counts[1:]):
        print(f"decoding: {decoded} tokens, {decoded / (times[-1] - times[1]):,.0f} tokens/s")


if __name__ == "__main__":
    main()
