from .npu_rms_norm import npu_gemma_rms_norm, npu_rms_norm, npu_rms_norm_backward

__all__ = ["npu_gemma_rms_norm", "npu_rms_norm", "npu_rms_norm_backward"]
