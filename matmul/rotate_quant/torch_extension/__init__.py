from .rotate_quant import rotate_quant

__all__ = ["rotate_quant"]
