from .npu_clipped_swiglu import npu_clipped_swiglu

__all__ = ["npu_clipped_swiglu"]
