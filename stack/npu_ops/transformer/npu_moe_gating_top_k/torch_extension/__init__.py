from .npu_moe_gating_top_k import npu_moe_gating_top_k

__all__ = ["npu_moe_gating_top_k"]
