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


def test_copies_that_are_large_enough_to_bypass_the_cpus_caches():
    tokens = torch.arange(2 * 2048 * 1024, dtype=torch.int32).view(2, 2048, 8, 128).npu()
    caches, found = torch.zeros_like(tokens).view(2, 16, 128, 8, 128), torch.zeros_like(tokens)
    table = torch.randperm(16)[None].npu()
    slots = (table.T * 128 + torch.arange(128).npu()).flatten()
    torch_npu._npu_reshape_and_cache(*tokens, *caches, slots)
    assert torch.equal(caches.flatten(1, 2)[:, slots], tokens)
    torch_npu.npu_gather_pa_kv_cache(*caches, table, torch.tensor([2048]).npu(), *found)
    assert torch.equal(found, tokens)
