from .npu_fused_infer_attention_score import (
    npu_fused_infer_attention_score,
    npu_fused_infer_attention_score_v2,
)

__all__ = ["npu_fused_infer_attention_score", "npu_fused_infer_attention_score_v2"]
