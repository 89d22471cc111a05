import pytest
import torch
import torch_npu

from tests.operators._folders import cases_of
from tests.operators._running import check_against_reference

CASES = cases_of("npu_sparse_flash_attention")
(OPERATOR,) = CASES.OPERATORS


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("layout", ["BSND", "TND"])
@pytest.mark.parametrize("heads", [2, 16])
def test_a_paged_cache(layout, heads):
    call = CASES.sample(layout, [1, 3, 2], [70, 16, 1], heads, 40, page=16, dtype=torch.float16)
    check_against_reference(OPERATOR, call)


@pytest.mark.parametrize("page", [0, 16])
def test_only_an_older_chip_lists_runs_of_keys(monkeypatch, page):
    call = CASES.sample("TND", [3, 2], [50, 9], 8, 5, page=page, sparse_block_size=4)
    with pytest.raises(RuntimeError, match="takes only 1"):
        call.npu()(OPERATOR.function)
    monkeypatch.setenv("SOFT_NPU_SOC", "Ascend910B1")
    check_against_reference(OPERATOR, call)


@pytest.mark.parametrize("options", [{"heads": 3}, {"heads": 2, "sinks": torch.zeros(2)}])
def test_an_older_chip_refuses(monkeypatch, options):
    monkeypatch.setenv("SOFT_NPU_SOC", "Ascend910B1")
    with pytest.raises(RuntimeError, match="needs an Ascend950"):
        CASES.sample("TND", [1], [4], count=2, **options).npu()(OPERATOR.function)


def test_what_has_no_gradient_is_named():
    paged = CASES.sample("TND", [1], [4], 2, 2, page=16).npu()
    paged.args[0].requires_grad_()
    with pytest.raises(RuntimeError, match="a paged cache has no gradient"):
        paged(OPERATOR.function)
    with_sinks = CASES.sample("TND", [1], [4], 2, 2, sinks=torch.zeros(2)).npu()
    with_sinks.kwargs["sinks"].requires_grad_()
    with pytest.raises(RuntimeError, match="gradient of sinks"):
        with_sinks(OPERATOR.function)


def test_a_replay_reads_new_lengths_and_the_keys_that_the_indexer_chose():
    """With room for every key, sparse attention is dense attention."""
    call = CASES.sample("TND", [1, 1], [40, 40], 8, 48, page=16, dtype=torch.float16)
    ours, graph = call.npu(), torch.npu.NPUGraph()
    (query, key, value, _, scale), options = ours.args, ours.kwargs
    with torch.npu.graph(graph):
        indices, _ = torch_npu.npu_lightning_indexer(
            query[..., :128],
            key[..., :128],
            query[..., 0],
            actual_seq_lengths_query=options["actual_seq_lengths_query"],
            actual_seq_lengths_key=options["actual_seq_lengths_kv"],
            block_table=options["block_table"],
            layout_query="TND",
            layout_key="PA_BSND",
            sparse_count=48,
        )
        out, _, _ = torch_npu.npu_sparse_flash_attention(
            query, key, value, indices, scale, **options
        )
    for lengths in [17, 3], [40, 33]:
        options["actual_seq_lengths_kv"].copy_(torch.tensor(lengths))
        graph.replay()
        dense, _ = torch_npu.npu_fused_infer_attention_score(
            query,
            key.flatten(2),
            value.flatten(2),
            query_rope=options["query_rope"],
            key_rope=options["key_rope"].flatten(2),
            block_table=options["block_table"],
            block_size=16,
            actual_seq_lengths=[1, 2],
            actual_seq_lengths_kv=lengths,
            num_heads=8,
            num_key_value_heads=1,
            scale=scale,
            input_layout="TND",
        )
        CASES.compare(call, [out.cpu()], [dense.cpu()])
