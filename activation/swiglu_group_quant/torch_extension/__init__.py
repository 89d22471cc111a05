from .swiglu_group_quant import swiglu_group_quant

__all__ = ["swiglu_group_quant"]
