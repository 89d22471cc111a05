"""torch's products and attention on the Cube unit."""


def test_cube_takes_every_form_of_product_and_attention(python):
    python("products.py", SOFT_NPU_MATMUL="cube", OMP_NUM_THREADS="2")


def test_torchs_own_products_give_the_cpus_bits(python):
    code = """
        import torch, torch_npu
        x = torch.randn(1, 2, 256, 256)
        attend = torch.nn.functional.scaled_dot_product_attention
        for run in torch.matmul, lambda a, b: attend(a, b, b):
            assert torch.equal(run(x.npu(), x.npu()).cpu(), run(x, x))
    """
    python(code, SOFT_NPU_MATMUL="torch")


def test_a_malformed_choice_is_named(python):
    code = "import torch, torch_npu; assert not torch.npu.is_available()"
    assert "SOFT_NPU_MATMUL is 'fast'" in python(code, SOFT_NPU_MATMUL="fast").stderr
