from .npu_fast_gelu import npu_fast_gelu, npu_fast_gelu_backward

__all__ = ["npu_fast_gelu", "npu_fast_gelu_backward"]
