"""Hugging Face's models, Trainer and LoRA, unchanged, against the same work on the CPU."""

import copy

import pytest
import torch
import transformers

from tests.training._models import (
    HAS_STACKED_EXPERTS,
    adamw_losses,
    assert_same_training,
    loss_of,
    tiny,
    tokens,
)

pytestmark = pytest.mark.full

MIXTURES = {
    "mixtral": {},
    "qwen2_moe": {},
    "qwen3_moe": {},
    "deepseek_v3": {
        "first_k_dense_replace": 1,
        "n_routed_experts": 8,
        "n_group": 2,
        "topk_group": 1,
        "num_experts_per_tok": 2,
        "moe_intermediate_size": 16,
        "num_key_value_heads": 4,
        "q_lora_rank": 16,
        "kv_lora_rank": 16,
        "qk_nope_head_dim": 8,
        "qk_rope_head_dim": 8,
        "v_head_dim": 12,
    },
    "gpt_oss": {"num_local_experts": 4, "num_experts_per_tok": 2, "sliding_window": 4},
    "olmoe": {"num_experts": 4, "num_experts_per_tok": 2, "eos_token_id": 2},
}
STEPS, RATE = 3, 0.05


def mixture(kind):
    if kind not in transformers.CONFIG_MAPPING:
        pytest.skip(f"this transformers has no {kind}")
    return tiny(kind, **MIXTURES[kind])


def generated(model):
    prompts = tokens(model.device)
    mask = torch.ones_like(prompts)
    mask[1, :3] = 0  # A shorter prompt, padded on the left.
    options = {"min_new_tokens": 8, "max_new_tokens": 8, "do_sample": False, "pad_token_id": 0}
    return model.eval().generate(input_ids=prompts, attention_mask=mask, **options).tolist()


@pytest.mark.parametrize("kind", MIXTURES)
def test_a_mixture_trains_and_generates(kind):
    on_cpu = mixture(kind)
    on_npu = copy.deepcopy(on_cpu).npu()
    if HAS_STACKED_EXPERTS:  # Otherwise an expert without tokens has no gradient to compare.
        assert_same_training(on_npu, on_cpu)
    losses = adamw_losses(on_npu)
    assert losses == pytest.approx(adamw_losses(on_cpu), rel=1e-4)
    assert losses[-1] < losses[0]
    assert generated(on_npu) == generated(on_cpu)


@pytest.mark.parametrize("kind", MIXTURES)
def test_a_mixture_learns_in_bfloat16(kind):
    """A rounding may send a token to another expert, so only the losses are compared."""
    on_cpu = mixture(kind).bfloat16()
    on_npu = copy.deepcopy(on_cpu).npu()
    got, want = (
        adamw_losses(model, optimizer=torch.optim.AdamW(model.parameters(), lr=3e-3))
        for model in (on_npu, on_cpu)
    )
    assert got == pytest.approx(want, rel=0.03)
    assert got[-1] < 0.9 * got[0]


def trained_by_trainer(model, folder):
    pytest.importorskip("accelerate")
    model.gradient_checkpointing_enable({"use_reentrant": False})
    arguments = transformers.TrainingArguments(
        folder,
        max_steps=STEPS,
        per_device_train_batch_size=1,
        gradient_accumulation_steps=2,
        optim="sgd",
        learning_rate=RATE,
        lr_scheduler_type="constant",
        max_grad_norm=1.0,
        save_strategy="no",
        disable_tqdm=True,
        report_to=[],
    )
    # A model predicts no first token. With that label ignored, every Trainer counts the same ones.
    rows = [
        {"input_ids": ids, "labels": ids.index_fill(0, torch.tensor(0), -100)} for ids in tokens()
    ]
    trainer = transformers.Trainer(model, arguments, train_dataset=rows)
    trainer.train()
    assert trainer.model.device.type == "npu"
    return trainer.model


def trained_by_hand(model):
    optimizer = torch.optim.SGD(model.parameters(), lr=RATE)
    for _ in range(STEPS):
        loss_of(model).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
    return model


def assert_same_weights(got, want):
    torch.testing.assert_close(
        got.state_dict(), want.state_dict(), rtol=1e-4, atol=1e-5, check_device=False
    )


@pytest.mark.parametrize("kind", ["llama", "qwen3_moe"])
def test_trainer_takes_the_steps_of_a_plain_loop(kind, tmp_path):
    assert_same_weights(trained_by_trainer(tiny(kind), tmp_path), trained_by_hand(tiny(kind)))


def test_lora_trains_saves_and_merges(tmp_path):
    peft = pytest.importorskip("peft")
    config = peft.LoraConfig(
        r=4, target_modules=["q_proj", "v_proj", "down_proj"], task_type="CAUSAL_LM"
    )
    on_npu = trained_by_trainer(peft.get_peft_model(tiny(), config), tmp_path)
    on_cpu = trained_by_hand(peft.get_peft_model(tiny(), config))
    assert_same_weights(on_npu, on_cpu)

    on_npu.save_pretrained(tmp_path / "adapter")
    merged = peft.PeftModel.from_pretrained(tiny().npu(), tmp_path / "adapter").merge_and_unload()
    assert merged.device.type == "npu"
    assert_same_weights(merged, on_cpu.merge_and_unload())
    assert loss_of(merged).item() < loss_of(tiny()).item() - 0.01
    assert generated(merged) == generated(on_cpu)
