from .gemm_syrk import gemm_syrk

__all__ = ["gemm_syrk"]
