from .npu_sparse_flash_attention import npu_sparse_flash_attention, npu_sparse_flash_attention_grad

__all__ = ["npu_sparse_flash_attention", "npu_sparse_flash_attention_grad"]
