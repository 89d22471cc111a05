import copy
import gc
import pickle
import weakref

import pytest
import torch
import transformers
from torch import nn

from cann_ops_nn import patch_model
from tests.operators._running import deterministic
from tests.training._models import (
    DENSE,
    HAS_STACKED_EXPERTS,
    MIXTRAL,
    MIXTURES,
    Calls,
    adamw_losses,
    assert_same_training,
    loss_and_gradients,
    loss_of,
    needs_stacked_experts,
    operators_in,
    patched_copy,
    tiny,
    tokens,
)

FUSED = {"swiglu_group", "npu_rms_norm", "npu_rotary_mul"}
ONE_OF_EACH = pytest.mark.parametrize("kind", ["llama", "qwen3_moe"])
# A loop over the experts that have tokens breaks the graph on the CPU too.
ONE_GRAPH = pytest.mark.parametrize(
    "kind", ["llama", pytest.param("qwen3_moe", marks=needs_stacked_experts)]
)


@pytest.mark.parametrize("kind", [*DENSE, MIXTRAL, "qwen2_moe", "qwen3_moe"])
def test_trains_like_the_original_on_the_fused_operators(kind):
    original = tiny(kind)
    patched = patched_copy(original)
    assert_same_training(patched, original)
    used = set(operators_in(patched))
    assert used >= FUSED and not used & {"silu", "rsqrt", "neg"}
    assert ("npu_moe_token_unpermute" in used) == (kind in MIXTURES and HAS_STACKED_EXPERTS)


@ONE_OF_EACH
def test_three_adamw_steps_match_the_cpu_and_repeat_exactly(kind):
    original = tiny(kind)
    first, second = patched_copy(original), patched_copy(original)
    with deterministic():
        losses = adamw_losses(first)
        assert adamw_losses(second) == losses
    assert all(map(torch.equal, first.parameters(), second.parameters()))
    assert losses == pytest.approx(adamw_losses(original), abs=1e-4)


@pytest.mark.full
def test_smollm2_matches_the_cpu_and_repeats_exactly():
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    original = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).train()
    ids = torch.randint(
        original.config.vocab_size, (1, 128), generator=torch.Generator().manual_seed(0)
    )
    first, second = patched_copy(original), patched_copy(original)
    with deterministic():
        losses = adamw_losses(first, ids)
        assert adamw_losses(second, ids) == losses
    assert all(map(torch.equal, first.parameters(), second.parameters()))
    del first, second
    assert losses == pytest.approx(adamw_losses(original, ids), abs=1e-3)


def test_the_mlp_copies_nothing():
    mlp = patched_copy(tiny(mlp_bias=False)).model.layers[0].mlp
    x, grad = torch.randn(2, 5, 32).npu().requires_grad_(), torch.randn(2, 5, 32).npu()
    with Calls() as calls:
        mlp(x=x).backward(grad)
    assert "swiglu_group_backward" in calls.names
    assert not {"cat", "stack", "copy_", "clone", "_to_copy"} & set(calls.names)


def test_the_products_that_a_card_would_use(monkeypatch):
    monkeypatch.setattr("cann_ops_nn._patch._linear._USES_GROUPED_MATMUL", False)
    patched = patched_copy(tiny())
    assert_same_training(patched, tiny())
    assert "npu_grouped_matmul" not in operators_in(patched)


@pytest.mark.parametrize("kind", ["llama", "qwen2_moe"])
def test_an_older_chip_gets_operators_that_it_has(monkeypatch, kind):
    monkeypatch.setenv("SOFT_NPU_SOC", "Ascend910B3")
    patched = patched_copy(tiny(kind))
    assert_same_training(patched, tiny(kind))
    assert "npu_swiglu" in operators_in(patched)


@pytest.mark.parametrize("shape", [(32,), (0, 32), (2, 0, 32), (2, 3, 1, 32)])
def test_the_mlp_takes_any_leading_shape(shape):
    original = tiny().model.layers[0].mlp
    results = []
    for mlp, device in (patched_copy(original), "npu"), (original, "cpu"):
        x = torch.ones(shape, device=device, requires_grad=True)
        y = mlp(x).mul_(2)
        results.append(
            [t.cpu() for t in (y, *torch.autograd.grad(y.sum(), [x, *mlp.parameters()]))]
        )
    torch.testing.assert_close(*results, rtol=1e-4, atol=1e-4)


def test_parameters_and_generators_are_left_alone():
    model = tiny("qwen2_moe").npu()
    parameters, before = list(model.parameters()), copy.deepcopy(model.state_dict())
    optimizer, random_state = torch.optim.AdamW(parameters, lr=1e-4), torch.get_rng_state()
    assert patch_model(patch_model(model)) is model
    assert torch.equal(torch.get_rng_state(), random_state)
    assert list(map(id, model.parameters())) == list(map(id, parameters))
    assert list(model.state_dict()) == list(before)
    assert all(map(torch.equal, model.state_dict().values(), before.values()))
    want = adamw_losses(tiny("qwen2_moe"))
    assert adamw_losses(model, optimizer=optimizer) == pytest.approx(want, abs=1e-4)


def test_other_models_of_the_class_are_left_alone():
    other = tiny().npu()
    patched_copy(tiny())
    assert not FUSED & {*operators_in(other), *operators_in(tiny().npu())}


@ONE_OF_EACH
def test_on_the_cpu_it_runs_its_own_code(kind):
    assert_same_training(patched_copy(tiny(kind)).cpu(), tiny(kind), tolerance=0)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_is_patched_and_has_its_own_weights(clone):
    model = patched_copy(tiny("qwen2_moe"))
    twin = clone(model)
    for parameter in model.parameters():
        parameter.detach().zero_()
    assert_same_training(twin, tiny("qwen2_moe"))
    assert set(operators_in(twin)) >= FUSED


def test_a_deleted_model_is_freed_without_the_collector():
    mlp = patch_model(tiny().model.layers[0].mlp)
    weight = weakref.ref(mlp.gate_proj.weight)
    gc.collect()
    del mlp
    assert weight() is None


@ONE_OF_EACH
def test_checkpoints_pass_between_patched_and_original(kind, tmp_path):
    patched = patched_copy(tiny(kind))
    adamw_losses(patched)
    patched.save_pretrained(tmp_path)
    loaded = transformers.AutoModelForCausalLM.from_pretrained(tmp_path)
    assert_same_training(patched, loaded)
    patched.load_state_dict(tiny(kind).npu().state_dict(), assign=True)
    assert_same_training(patched, tiny(kind))


@ONE_OF_EACH
@pytest.mark.parametrize("reentrant", [False, True])
def test_gradient_checkpointing(kind, reentrant):
    patched = patched_copy(tiny(kind))
    patched.gradient_checkpointing_enable({"use_reentrant": reentrant})
    assert_same_training(patched, tiny(kind))


@ONE_OF_EACH
@pytest.mark.parametrize("autocast", [False, True])
def test_sixteen_bits(kind, autocast):
    patched = patched_copy(tiny(kind)).to(torch.float32 if autocast else torch.float16)
    with torch.autocast("npu", torch.float16, enabled=autocast):
        got = loss_and_gradients(patched)
    for ours, want in zip(got, loss_and_gradients(tiny(kind))):
        assert (ours.float() - want).norm() <= 0.05 * want.norm() + 1e-4


@ONE_OF_EACH
def test_generate_gives_the_same_tokens(kind):
    original = tiny(kind).eval()
    options = {"max_new_tokens": 6, "do_sample": False, "pad_token_id": 0}
    got = patched_copy(original).generate(tokens("npu"), **options)
    assert torch.equal(got.cpu(), original.generate(tokens(), **options))


@ONE_GRAPH
@pytest.mark.thorough
def test_compiles_to_one_graph_with_the_fused_operators(kind):
    targets = []

    def backend(graph, inputs):
        targets.append(graph.print_readable(print_output=False))
        return torch._dynamo.lookup_backend("aot_eager")(graph, inputs)

    patched = patched_copy(tiny(kind, num_hidden_layers=1))
    compiled = torch.compile(patched, backend=backend, fullgraph=True)
    assert_same_training(compiled, tiny(kind, num_hidden_layers=1))
    assert len(targets) == 1 and all(name in targets[0] for name in FUSED)


@pytest.mark.full
@ONE_GRAPH
def test_inductor_makes_one_graph_for_three_batch_sizes(kind):
    torch.compiler.reset()
    original, compiled = (
        tiny(kind),
        torch.compile(patched_copy(tiny(kind)), fullgraph=True, dynamic=True),
    )
    assert_same_training(compiled, original)
    with torch.compiler.set_stance("fail_on_recompile"):
        for batch in 3, 5:
            got, want = (loss_of(model, tokens(batch=batch)) for model in (compiled, original))
            assert got.item() == pytest.approx(want.item(), abs=1e-4)


class LowRank(nn.Module):
    def __init__(self, base):
        super().__init__()
        self.base, self.weight = base, base.weight
        self.extra = nn.Parameter(torch.full_like(base.weight, 0.1))

    def forward(self, x):
        return self.base(x) + x @ self.extra.T


def wrap(mlp):
    mlp.up_proj = LowRank(mlp.up_proj)


def hook(mlp):
    mlp.gate_proj.register_forward_hook(lambda module, args, result: 2 * result)


def freeze(mlp):
    mlp.gate_proj.requires_grad_(False)


def freeze_all(mlp):
    mlp.requires_grad_(False)


@pytest.mark.parametrize("change", [wrap, hook, freeze, freeze_all])
def test_projections_may_change_after_patching(change):
    original, patched = tiny(), patched_copy(tiny())
    for model in original, patched:
        change(model.model.layers[1].mlp)
    assert_same_training(patched, original)
    assert operators_in(patched).count("swiglu_group") == 2


def test_accelerates_device_hooks_call_the_patched_forward():
    from accelerate.hooks import ModelHook, add_hook_to_module

    model = tiny().npu()
    for module in model.modules():
        add_hook_to_module(module, ModelHook())
    assert set(operators_in(patch_model(model))) >= FUSED
    assert_same_training(model, tiny())


def test_attention_weights_are_still_recorded():
    original = tiny()
    original.set_attn_implementation("eager")
    got = patched_copy(original)(tokens("npu"), output_attentions=True).attentions
    want = original(tokens(), output_attentions=True).attentions
    torch.testing.assert_close([weights.cpu() for weights in got], list(want))


@pytest.mark.parametrize("kind", ["olmo2", "cohere", "stablelm", "helium"])
def test_other_norms_and_rotations_keep_their_values(kind):
    original = tiny(kind, pad_token_id=0, bos_token_id=1, eos_token_id=2)
    assert_same_training(patched_copy(original), original)


def scaled_mlp():
    model = tiny()

    class Scaled(type(model.model.layers[1].mlp)):
        def forward(self, x):
            return self.down_proj(self.act_fn(self.gate_proj(x)) * self.up_proj(x).clamp(max=7))

    model.model.layers[1].mlp.__class__ = Scaled
    return model


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda: nn.Linear(2, 2), "no MLP"),
        (lambda: tiny(hidden_act="gelu"), r"layers\.0\.mlp .* needs SiLU"),
        pytest.param(
            lambda: tiny("mixtral", hidden_act="relu"),
            r"experts .* needs SiLU",
            marks=needs_stacked_experts,
        ),
        (scaled_mlp, r"layers\.1\.mlp .* computes something other"),
    ],
)
def test_a_model_that_cannot_be_patched_is_refused_and_unchanged(make, message):
    model = make()
    classes = list(map(type, model.modules()))
    with pytest.raises(ValueError, match=message):
        patch_model(model)
    assert list(map(type, model.modules())) == classes


def test_something_other_than_a_module_is_refused():
    with pytest.raises(TypeError, match="model is a str"):
        patch_model("llama")
