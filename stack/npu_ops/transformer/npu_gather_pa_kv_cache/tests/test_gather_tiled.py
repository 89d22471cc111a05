import torch
import torch_npu


def test_a_cache_with_the_nz_label_gives_back_what_was_written():
    tokens = torch.randn(2, 20, 2, 32).half().npu()
    caches = [torch_npu.npu_format_cast(torch.zeros(2, 4, 16, 16).half().npu(), 29) for _ in tokens]
    torch_npu.npu_scatter_pa_kv_cache(*tokens, *caches, ((torch.arange(20) + 16) % 32).npu())
    table, lengths = torch.tensor([[1, 0]]).int().npu(), torch.tensor([20]).int().npu()
    found = torch.zeros_like(tokens)
    torch_npu.npu_gather_pa_kv_cache(*caches, table, lengths, *found)
    assert torch.equal(found, tokens)
