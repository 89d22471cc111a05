from .rms_norm_dynamic_quant import rms_norm_dynamic_quant

__all__ = ["rms_norm_dynamic_quant"]
