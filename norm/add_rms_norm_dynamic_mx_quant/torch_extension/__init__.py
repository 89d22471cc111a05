from .add_rms_norm_dynamic_mx_quant import add_rms_norm_dynamic_quant

__all__ = ["add_rms_norm_dynamic_quant"]
