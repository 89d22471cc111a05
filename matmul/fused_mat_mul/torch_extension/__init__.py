from .fused_mat_mul import fused_matmul

__all__ = ["fused_matmul"]
