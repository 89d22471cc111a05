from .npu_mm_reduce_scatter_base import npu_mm_reduce_scatter_base

__all__ = ["npu_mm_reduce_scatter_base"]
