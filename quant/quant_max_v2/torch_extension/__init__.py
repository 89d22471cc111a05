from .quant_max_v2 import quant_max, quant_max_v2

__all__ = ["quant_max", "quant_max_v2"]
