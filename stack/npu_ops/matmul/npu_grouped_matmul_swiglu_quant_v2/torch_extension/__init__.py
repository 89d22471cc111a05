from .npu_grouped_matmul_swiglu_quant_v2 import npu_grouped_matmul_swiglu_quant_v2

__all__ = ["npu_grouped_matmul_swiglu_quant_v2"]
