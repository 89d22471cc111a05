from .flat_quant import flat_quant

__all__ = ["flat_quant"]
