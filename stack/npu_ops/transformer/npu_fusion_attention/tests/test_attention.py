import pytest
import torch
import torch_npu

from tests.operators._folders import cases_of

cases = cases_of("npu_fusion_attention")


def operands(*shape):
    torch.manual_seed(0)
    return [torch.randn(shape).npu().requires_grad_() for _ in range(3)]


def test_dropout_follows_the_given_bits_forward_and_backward():
    ours = operands(2, 2, 67, 8)
    theirs = [t.detach().cpu().requires_grad_() for t in ours]
    bits = torch.randint(256, (2 * 2 * 67 * 67 // 8 + 1,), dtype=torch.uint8)
    kept = (bits[:, None] >> torch.arange(8) & 1).flatten()[: 4 * 67 * 67].view(2, 2, 67, 67)
    got = torch_npu.npu_fusion_attention(*ours, 2, "BNSD", keep_prob=0.5, dropout_mask=bits.npu())[
        0
    ]
    want = cases.attend(*theirs, kept=kept * 2)[0]
    for out in got, want:
        out.square().sum().backward()
    for a, b in (got, want), *((a.grad, b.grad) for a, b in zip(ours, theirs)):
        torch.testing.assert_close(a.cpu(), b, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("compiled", [False, True])
def test_dropout_draws_from_the_generator_and_backward_drops_the_same(compiled):
    query = torch.zeros(1, 1, 128, 128).npu()
    value = torch.eye(128)[None, None].npu().requires_grad_()

    def weights():
        return torch_npu.npu_fusion_attention(query, query, value, 1, "BNSD", keep_prob=0.75)[0]

    if compiled:
        weights = torch.compile(weights, backend="aot_eager")
    torch.manual_seed(1)
    first, second = weights(), weights()
    torch.manual_seed(1)
    assert torch.equal(weights(), first) and not torch.equal(first, second)
    assert float((first != 0).float().mean()) == pytest.approx(0.75, abs=0.02)
    first.backward(value.detach())
    torch.testing.assert_close(value.grad, first.detach().mT)


def test_the_gradient_operator_gives_what_autograd_does():
    query, key, value = operands(1, 5, 2, 8)
    out, most, total, *_ = torch_npu.npu_fusion_attention(query, key, value, 2, "BSND")
    want = torch.autograd.grad(out, (query, key, value), torch.ones_like(out))
    got = torch_npu.npu_fusion_attention_grad(
        query,
        key,
        value,
        torch.ones_like(out),
        2,
        "BSND",
        softmax_max=most,
        softmax_sum=total,
        attention_in=out,
    )
    assert all(map(torch.equal, got, want))


def test_no_tensor_grows_with_the_square_of_the_length():
    tensors = operands(1, 1, 2048, 4)
    torch.npu.reset_peak_memory_stats()
    before = torch.npu.memory_allocated()
    torch_npu.npu_fusion_attention(*tensors, 1, "BNSD")[0].sum().backward()
    assert torch.npu.max_memory_allocated() - before < 2048 * 200


@pytest.mark.parametrize(("queries", "keys"), [(0, 3), (3, 0)])
def test_empty_sequences_give_zeros(queries, keys):
    query, (key, value, _) = operands(1, 1, queries, 4)[0], operands(1, 1, keys, 4)
    out = torch_npu.npu_fusion_attention(query, key, value, 1, "BNSD")[0]
    out.sum().backward()
    assert out.shape == query.shape
    assert not any(t.any() for t in (out, query.grad, key.grad, value.grad))


def test_the_layout_may_be_in_any_case():
    def output_and_gradient(layout):
        leaf = values.npu().requires_grad_()
        out = torch_npu.npu_fusion_attention(leaf, leaf, leaf, 2, layout)[0]
        return out, torch.autograd.grad(out.square().sum(), leaf)

    values = torch.randn(1, 2, 8, 16)
    torch.testing.assert_close(
        output_and_gradient("bnSd"), output_and_gradient("BNSD"), rtol=0, atol=0
    )


def test_statistics_by_token_need_packed_sequences():
    x = torch.ones(1, 2, 8, 16).npu()
    with pytest.raises(RuntimeError, match="softmax_layout is 'TND', but input_layout is 'BNSD'"):
        torch_npu.npu_fusion_attention(x, x, x, 2, "BNSD", softmax_layout="TND")
