from .npu_top_k_top_p import npu_top_k_top_p

__all__ = ["npu_top_k_top_p"]
