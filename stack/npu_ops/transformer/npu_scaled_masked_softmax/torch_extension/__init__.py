from .npu_scaled_masked_softmax import npu_scaled_masked_softmax, npu_scaled_masked_softmax_backward

__all__ = ["npu_scaled_masked_softmax", "npu_scaled_masked_softmax_backward"]
