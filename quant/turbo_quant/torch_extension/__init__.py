from .turbo_quant import turbo_quant

__all__ = ["turbo_quant"]
