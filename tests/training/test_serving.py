"""examples/serve.py against transformers on the CPU."""

import importlib
import re
import sys

import pytest
import torch
import transformers

from tests.operators._folders import ROOT

PRETRAINED = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    torch.manual_seed(0)
    return importlib.import_module("serve")


@pytest.fixture
def run(serve, monkeypatch, capsys):
    def output(*arguments):
        monkeypatch.setattr(sys, "argv", ["serve.py", *arguments])
        serve.main()
        return capsys.readouterr().out

    return output


def tiny(kind, **options):
    sizes = {"hidden_size": 128, "intermediate_size": 96, "num_hidden_layers": 2, "head_dim": 32}
    sizes.update(num_attention_heads=4, num_key_value_heads=2, max_position_embeddings=256)
    config = transformers.AutoConfig.for_model(kind, vocab_size=99, **sizes, **options)
    model = transformers.AutoModelForCausalLM.from_config(config)
    for name, parameter in model.named_parameters():  # So that biases and norms matter too.
        parameter.data.normal_(1 if "norm" in name else 0, 0.1)
    return model.half()


def answers(serve, source, prompts, steps, stop_tokens=()):
    server = serve.Server(serve.Model(source), len(prompts), max(map(len, prompts)) + steps)
    requests = [serve.Request(list(prompt)) for prompt in prompts]
    added = sum(server.generate(requests, steps, serve.greedy, stop_tokens))
    found = [request.tokens[len(prompt) :] for request, prompt in zip(requests, prompts)]
    assert added == sum(map(len, found))
    return found


def shortfalls(reference, prompt, answer):
    """How far each token's logit is below the best, in the reference's opinion."""
    with torch.no_grad():
        logits = reference(torch.tensor([prompt + answer[:-1]])).logits[0, len(prompt) - 1 :]
    return logits.amax(1) - logits[range(len(answer)), answer]


@pytest.mark.parametrize("kind", ["llama", "qwen2", "qwen3"])
def test_each_token_is_the_best_or_nearly_ties_with_it(serve, kind):
    """The first sequence starts a block as it decodes, and the second as it prefills."""
    source = tiny(kind)
    prompts = [torch.randint(99, (length,)).tolist() for length in (125, 131, 1)]
    found = answers(serve, source, prompts, 8)
    for prompt, answer in zip(prompts, found):
        assert len(answer) == 8
        assert shortfalls(source.float(), prompt, answer).max() < 0.01


def test_a_stop_token_ends_only_its_own_sequence(serve):
    source, prompts = tiny("llama"), [[1, 2, 3], [4, 5, 6, 7]]
    first, second = answers(serve, source, prompts, 8)
    stop = next(token for token in first[:-1] if token not in second)
    assert answers(serve, source, prompts, 8, [stop]) == [first[: first.index(stop) + 1], second]


def test_it_prints_each_answer_and_the_speed(run):
    pattern = (
        r"> one\n[a-z ]{5}\n\n> and two\n[a-z ]{5}\n\nprefill: 10 .*\ndecoding: 8 .*tokens/s\n"
    )
    greedy = run("one", "and two", "--tokens=5")
    assert re.fullmatch(pattern, greedy)
    for top_p, is_greedy in ("1", False), ("1e-6", True):
        sampled = run("one", "and two", "--tokens=5", "--temperature=2", "--top-p", top_p)
        assert (sampled.partition("prefill")[0] in greedy) == is_greedy


@pytest.mark.parametrize(
    ("argument", "message"),
    [("--tokens=0", "must be positive"), ("--tokens=9999", "the model has 2048"), ("", "empty")],
)
def test_a_bad_argument_is_a_short_error(run, capsys, argument, message):
    with pytest.raises(SystemExit):
        run(argument)
    assert message in capsys.readouterr().err


def test_a_model_of_another_kind_is_named(serve):
    with pytest.raises(ValueError, match="is a gemma"):
        serve.Model(tiny("gemma"))


@pytest.mark.full
def test_a_pretrained_model_gives_the_tokens_of_transformers_until_a_near_tie(serve):
    source, prompts, _ = serve.load(PRETRAINED, serve.PROMPTS, torch.float16)
    found = answers(serve, source, prompts, 32, [source.generation_config.eos_token_id])
    for prompt, answer in zip(prompts, found):
        output = source.generate(
            torch.tensor([prompt]),
            max_new_tokens=32,
            do_sample=False,
            output_logits=True,
            return_dict_in_generate=True,
        )
        for ours, logits in zip(answer, torch.cat(output.logits)):
            if ours != logits.argmax():
                assert logits.max() - logits[ours] < 0.1  # A few steps of float16 at 20.
                break
        else:
            assert len(answer) == len(output.logits)
