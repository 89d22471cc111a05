from .npu_geglu import npu_geglu, npu_geglu_grad

__all__ = ["npu_geglu", "npu_geglu_grad"]
