from .npu_mrope import npu_mrope

__all__ = ["npu_mrope"]
