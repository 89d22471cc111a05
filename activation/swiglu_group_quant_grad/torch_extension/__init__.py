from .swiglu_group_quant_grad import swiglu_group_quant_backward

__all__ = ["swiglu_group_quant_backward"]
