from .npu_attention_update import npu_attention_update

__all__ = ["npu_attention_update"]
