from .dequant_situ_quant import dequant_situ_quant

__all__ = ["dequant_situ_quant"]
