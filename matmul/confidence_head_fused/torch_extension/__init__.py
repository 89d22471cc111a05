from .confidence_head_fused import confidence_head_fused

__all__ = ["confidence_head_fused"]
