"""A decoding step in a graph: cache writes and reads, and attention whose lengths are updated."""

import pytest
import torch
import torch_npu

from tests.operators._folders import cases_of

CASES = cases_of("npu_fused_infer_attention_score")
FORMS = {
    "npu_fused_infer_attention_score": (lambda call: call, "actual_seq_lengths_kv"),
    "npu_fused_infer_attention_score_v2": (CASES.in_second_form, "actual_seq_kvlen"),
}
STEPS = [17, 3], [40, 33]


def decoding_call():
    torch.manual_seed(0)
    return CASES.sample("TND", [1, 1], [40, 40], page=16, sparse_mode=3, softmax_lse_flag=True)


def check(call, lengths, results):
    expected = CASES.changed(call, actual_seq_lengths_kv=lengths)(CASES.reference)
    CASES.compare(call, [result.cpu() for result in results], expected)


@pytest.mark.parametrize("device", ["cpu", "npu"])
def test_the_lengths_may_be_a_tensor(device):
    call, lengths = decoding_call(), STEPS[0]
    given = torch.tensor(lengths, dtype=torch.int32, device=device)
    ours = CASES.changed(call.npu(), actual_seq_lengths_kv=given)
    check(call, lengths, ours(torch_npu.npu_fused_infer_attention_score))


@pytest.mark.parametrize("name", FORMS)
def test_a_task_group_takes_new_lengths(name):
    call, (in_form, lengths_name) = decoding_call(), FORMS[name]
    ours, operator = in_form(call).npu(), getattr(torch_npu, name)
    workspace = ours(getattr(torch_npu, f"_{name}_get_max_workspace"))
    out = [torch.zeros_like(result) for result in ours(operator)]
    ours = CASES.changed(ours, workspace=workspace, out=out)
    graph, event, updates = torch.npu.NPUGraph(), torch.npu.ExternalEvent(), torch.npu.Stream()
    with torch.npu.graph(graph):
        stream = torch.npu.current_stream()
        event.wait(stream)
        event.reset(stream)
        torch.npu.graph_task_group_begin(stream)
        ours(operator.out)
        group = torch.npu.graph_task_group_end(stream)
    for lengths in STEPS:
        graph.replay()
        with torch.npu.stream(updates):
            torch.npu.graph_task_update_begin(updates, group)
            CASES.changed(ours, **{lengths_name: lengths})(operator.out)
            torch.npu.graph_task_update_end(updates)
            event.record(updates)
        check(call, lengths, out)


@pytest.mark.parametrize("name", FORMS)
def test_auto_dispatch_takes_new_lengths(name):
    call, (in_form, lengths_name) = decoding_call(), FORMS[name]
    ours, graph = in_form(call).npu(), torch.npu.NPUGraph()
    with torch.npu.graph(graph, auto_dispatch_capture=True):
        results = ours(getattr(torch_npu, name))
    for lengths, kind in zip(STEPS, (list, torch.tensor)):
        graph.update([{lengths_name: kind(lengths)}])
        graph.replay()
        check(call, lengths, results)


def test_a_replay_attends_to_what_it_has_written():
    arguments = list(CASES.paged_call([20], (4, 2), (32, 32), 16, torch.float16).npu().args)
    _, keys, values, *_, table, _, out = arguments
    arguments[7] = torch.tensor([20], dtype=torch.int32)
    token, slot = torch.zeros(1, 2, 32).half().npu(), table[:, 0] * 16
    one = torch.ones(1, dtype=torch.int32).npu()
    gathered, graph = [torch.empty_like(token) for _ in range(2)], torch.npu.NPUGraph()
    workspace = torch_npu._npu_paged_attention_get_workspace(*arguments)
    with torch.npu.graph(graph, auto_dispatch_capture=True):
        torch_npu._npu_reshape_and_cache(token, token, keys, values, slot)
        torch_npu._npu_paged_attention(*arguments, workspace=workspace)
        torch_npu.npu_gather_pa_kv_cache(keys, values, table, one, *gathered)
    for value in 3, 5:
        token.fill_(value)
        graph.replay()
        graph.update([{"context_lens": torch.ones(1, dtype=torch.int32)}])
        assert all((result == value).all() for result in (out, *gathered))
