from .npu_convert_weight_to_int4pack import npu_convert_weight_to_int4pack

__all__ = ["npu_convert_weight_to_int4pack"]
