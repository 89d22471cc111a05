from .npu_moe_gating_top_k_softmax import npu_moe_gating_top_k_softmax

__all__ = ["npu_moe_gating_top_k_softmax"]
