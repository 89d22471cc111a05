from .npu_quantize import npu_quantize

__all__ = ["npu_quantize"]
