from .swiglu_group_quant_with_dual_axis import swiglu_group_quant_with_dual_axis

__all__ = ["swiglu_group_quant_with_dual_axis"]
