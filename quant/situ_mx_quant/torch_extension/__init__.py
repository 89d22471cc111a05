from .situ_mx_quant import situ_mx_quant

__all__ = ["situ_mx_quant"]
